import WebSocket from 'ws';
import { locateHome } from '../home/home.js';
import { followRunningHub, type RunningHub } from '../home/running-hub.js';
import { readToken, tokenFromVariable } from '../home/token.js';
import { ClientError, HubClient } from '../protocol/hub-client.js';
import { CommandError, EXIT_USAGE } from './command-error.js';
import type { ClientOptions } from './options.js';

const AS_GUEST =
  "This command has no token, so it sees only what a guest sees. Give the hub's token in the variable MCP_HUB_TOKEN.";

export class HubNotRunning extends CommandError {
  constructor(where: string) {
    super(`The hub is not running (${where}). Start it with "mcp-hub start", then try again.`);
  }
}

export class HubRefused extends CommandError {
  constructor(
    readonly url: string,
    reason: string,
  ) {
    const remedy = "Give that hub's home folder with --home, or its token in the variable MCP_HUB_TOKEN.";
    super(`The hub at ${url} refused this command. ${remedy} It said: ${reason}`);
  }
}

export interface HubLocation {
  /** With the scheme `ws` or `wss`. */
  readonly url: string;
  readonly token: string | undefined;
  /** Set if the home folder's hub runs. */
  readonly lifeline: RunningHub['lifeline'] | undefined;
}

export function webSocketUrl(typed: string): string {
  const url = (typed.includes('://') ? typed : `ws://${typed}`).replace(/^http/i, 'ws');
  if (/^wss?:/i.test(url) && URL.canParse(url)) return url;
  throw new CommandError(
    `"${typed}" is not a hub's address. One looks like ws://localhost:5005.`,
    EXIT_USAGE,
  );
}

const plainAddress = (url: string): string =>
  new URL(url).href.replace(/^ws:\/\/(localhost|\[::1\])(?=[:/])/, 'ws://127.0.0.1');

/** Read afresh for each connection, since the port and the token can change. */
export async function locateHub(options: ClientOptions): Promise<HubLocation> {
  const home = locateHome(options.home);
  const own = await followRunningHub(home);
  const typed = options.url ?? own?.url;
  if (typed === undefined) throw new HubNotRunning(`its home folder is ${home.folder}`);
  const url = webSocketUrl(typed);
  // The home's token goes only where its hub is known to listen. "localhost" is two addresses, so that one is dialled.
  if (own && plainAddress(url) === plainAddress(own.url)) return { ...own, token: readToken(home) };
  return { url, token: tokenFromVariable(), lifeline: own?.lifeline };
}

/** Connects with no subscriptions, runs `use`, and disconnects. */
export async function withHub<Result>(
  options: ClientOptions,
  use: (client: HubClient) => Promise<Result>,
): Promise<Result> {
  const { url, token, lifeline } = await locateHub(options);
  lifeline?.destroy();
  const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  const client = new HubClient(new WebSocket(url, { headers, maxPayload: 0, perMessageDeflate: false }));
  try {
    await client.welcome;
  } catch (error) {
    if (error instanceof ClientError && error.code === 'REFUSED') throw new HubRefused(url, error.message);
    throw new HubNotRunning(`nothing answers at ${url}`);
  }
  if (token === undefined) console.error(AS_GUEST);
  try {
    await client.request('subscribe', { events: [] });
    return await use(client);
  } finally {
    client.close();
  }
}

/** Undefined if no hub runs. */
export async function ifHubRuns<Result>(
  options: ClientOptions,
  use: (client: HubClient) => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await withHub(options, use);
  } catch (error) {
    if (error instanceof HubNotRunning && options.url === undefined) return undefined;
    throw error;
  }
}
