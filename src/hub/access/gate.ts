import { isLoopbackAddress, isLoopbackOrigin, isLoopbackUrl } from '../../base/platform/loopback.js';
import type { Role } from '../../protocol/messages.js';
import type { RequestHead } from '../net/http.js';
import type { Pairing } from './pairing.js';
import type { Token } from './token.js';

/** A refusal is ASCII and fits a WebSocket close frame, which holds 123 bytes. */
export type Admission = { readonly role: Role; readonly token?: string } | { readonly refusal: string };

function howToGetIn(): string {
  if (process.env.MCP_HUB_CONTAINER)
    return 'Run "docker exec mcp-hub mcp-hub token" for it, or "... pair" for a pairing code.';
  if (process.env.MCP_HUB_TOKEN)
    return 'It is the value of MCP_HUB_TOKEN where the hub runs. A browser can also pair.';
  return 'Run "mcp-hub token" for it, or "mcp-hub pair" for a pairing code.';
}

export const NEEDS_TOKEN: string = `This hub needs its token. ${howToGetIn()}`;
export const WRONG_TOKEN: string = `That is not this hub's token. ${howToGetIn()}`;
const WRONG_CODE = 'That pairing code is wrong, used or too old. Ask for a new one, or run "mcp-hub pair".';
const CODE_PRINTED = "A new pairing code is on the hub's console.";
const CODE_JUST_PRINTED = "A pairing code was printed on the hub's console a moment ago.";

export function offeredProtocols({ headers }: RequestHead): string[] {
  return headers['sec-websocket-protocol']?.split(',').map((protocol) => protocol.trim()) ?? [];
}

/** Other schemes are ignored: a proxy's Basic password is not ours to judge. */
export function bearerToken({ headers }: RequestHead): string | undefined {
  const match = /^bearer(?:\s+(.*))?$/i.exec(headers.authorization ?? '');
  return match ? (match[1] ?? '') : undefined;
}

/** A program or page on this computer that reached the hub directly. */
function isLocal({ peerAddress, headers }: RequestHead): boolean {
  const isProxyHeader = (name: string): boolean =>
    name === 'forwarded' || name === 'x-real-ip' || name.startsWith('x-forwarded-');
  return (
    isLoopbackAddress(peerAddress) &&
    isLoopbackUrl(`http://${headers.host}`) &&
    (headers.origin === undefined || isLoopbackOrigin(headers.origin)) &&
    !Object.keys(headers).some(isProxyHeader)
  );
}

/** Decides who a WebSocket client is. */
export class Gate {
  constructor(
    private readonly token: Token,
    private readonly pairing: Pairing,
    private readonly allowsGuests: () => boolean,
  ) {}

  admit(head: RequestHead): Admission {
    const protocols = offeredProtocols(head);
    const valueAfter = (prefix: string): string | undefined =>
      protocols.find((protocol) => protocol.startsWith(prefix))?.slice(prefix.length);

    const code = valueAfter('pair.');
    if (code !== undefined) {
      return this.pairing.redeem(code)
        ? { role: 'member', token: this.token.value }
        : { refusal: WRONG_CODE };
    }
    if (protocols.includes('pair')) {
      return { refusal: this.pairing.printOnRequest() ? CODE_PRINTED : CODE_JUST_PRINTED };
    }
    const token = valueAfter('bearer.') ?? bearerToken(head);
    if (token !== undefined) return this.token.matches(token) ? { role: 'member' } : { refusal: WRONG_TOKEN };
    return this.allowsGuests() && isLocal(head) ? { role: 'guest' } : { refusal: NEEDS_TOKEN };
  }
}
