import { t } from '../i18n/translate.js';

const DEFAULT_PORT = '5005';
export const DEFAULT_ADDRESS = `ws://localhost:${DEFAULT_PORT}`;
const RELAY_PATH = '/api/plugins/mcp-hub';
const RELAY_TIMEOUT_MS = 15_000;

/** Without its dash and in small letters, a code cannot be told from a name such as "myserver". */
const PAIRING_CODE = /^([a-hj-np-zA-HJ-NP-Z2-9]{4}[- ][a-hj-np-zA-HJ-NP-Z2-9]{4}|[A-HJ-NP-Z2-9]{8})$/;

/** One spelling for each hub, since a token is kept under its hub's address. */
export function parseAddress(typed: string): string {
  if (PAIRING_CODE.test(typed.trim())) {
    throw new Error(
      t(
        'That looks like a code: type it under “Pairing code”. If it is a computer’s name, add the port, as in :5005.',
      ),
    );
  }
  // A URL would read a port alone as an IP address.
  const text = typed.trim().replace(/^:?(?=\d+$)/, 'localhost:');
  const hasScheme = text.includes('://');
  const withScheme = (hasScheme ? text : `ws://${text}`).replace(/^http/i, 'ws');
  let url: URL | undefined;
  try {
    url = new URL(withScheme);
  } catch {
    // Reported below.
  }
  if (
    !url ||
    !/^wss?:$/.test(url.protocol) ||
    url.username ||
    url.password ||
    /\s/.test(text) ||
    /[,;]/.test(url.host)
  ) {
    throw new Error(t('That is not a hub address. One looks like {example}.', { example: DEFAULT_ADDRESS }));
  }
  if (!hasScheme && !/:\d+(\/|$)/.test(text)) url.port = DEFAULT_PORT;
  return `${url.protocol}//${url.host}${url.pathname === '/' ? '' : url.pathname}`;
}

/** Undefined unless the address leads straight to the old port: a proxy or container keeps its own. */
export function addressAfterMove(address: string, oldPort: number, newPort: number): string | undefined {
  const url = new URL(address);
  if (url.protocol !== 'ws:' || url.pathname !== '/' || Number(url.port || 80) !== oldPort) return undefined;
  url.port = String(newPort);
  return parseAddress(url.href);
}

const isThisDevice = (hostname: string): boolean =>
  /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** Browsers let an https page use ws:// only on their own computer. */
export function isBlockedByHttps(address: string, pageProtocol: string): boolean {
  const { protocol, hostname } = new URL(address);
  return pageProtocol === 'https:' && protocol === 'ws:' && !isThisDevice(hostname);
}

/** Why nothing answers at `address`, as far as a page can tell, and the remedy. */
export function whyNoAnswer(address: string, page: Pick<URL, 'protocol' | 'hostname'>): string {
  if (isBlockedByHttps(address, page.protocol)) {
    return t(
      'This https page may not connect to {address}: install the server plugin, or use a wss:// address.',
      { address },
    );
  }
  if (address !== DEFAULT_ADDRESS) {
    return t(
      'The hub is not running at {address}: start it, or correct “Hub address”, which is usually left empty.',
      { address },
    );
  }
  return isThisDevice(page.hostname)
    ? t(
        'The hub is not running at {address}: start it with “npm start” in its folder, and keep that window open.',
        { address },
      )
    : t(
        'The hub is not running on this device. To use it on SillyTavern’s computer, install the server plugin there.',
      );
}

export interface Relay {
  readonly address: string;
  /** Why the plugin cannot reach its hub. */
  readonly problem: string | undefined;
}

/** The server plugin, if installed, relays the hub from the page's own origin. Rejects if SillyTavern is away. */
export async function findRelay(): Promise<Relay | undefined> {
  const response = await fetch(`${location.origin}${RELAY_PATH}/status`, {
    signal: AbortSignal.timeout(RELAY_TIMEOUT_MS),
  });
  if (response.status >= 500) throw new Error(response.statusText);
  // Without the plugin, the answer is an error page.
  const { relay, problem } = (await response.json().catch(() => ({}))) as {
    relay?: boolean;
    problem?: string;
  };
  return relay ? { address: parseAddress(`${location.origin}${RELAY_PATH}/ws`), problem } : undefined;
}
