import { once } from 'node:events';
import {
  request as httpRequest,
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type ServerResponse,
} from 'node:http';
import { createConnection, type Socket, type TcpNetConnectOpts } from 'node:net';
import { pipeline } from 'node:stream';
import type { Home } from '../home/home.js';
import { runningHubUrl } from '../home/running-hub.js';

const ANSWER_TIMEOUT_MS = 10_000;
/** SillyTavern's cookies and Basic password are none of the hub's business. */
const HANDSHAKE_HEADER = /^(host|origin|upgrade|connection|sec-websocket-.+)$/;

function handshakeHeaders({ headers }: IncomingMessage): OutgoingHttpHeaders {
  const kept = Object.entries(headers).filter(([name]) => HANDSHAKE_HEADER.test(name));
  // The hub sees a loopback peer. This header is what keeps it from taking the client for a guest.
  return { ...Object.fromEntries(kept), forwarded: 'for=unknown;by=_sillytavern' };
}

async function sendHandshake(home: Home, headers: OutgoingHttpHeaders): Promise<ClientRequest> {
  const url = await runningHubUrl(home);
  if (!url) throw new Error('The hub is not running.');
  const outgoing = httpRequest(url.replace(/^ws/, 'http'), {
    headers,
    timeout: ANSWER_TIMEOUT_MS,
    // No agent: SillyTavern may have replaced Node's with one that goes through an outside proxy.
    createConnection: (options) => {
      const { host, port } = options as TcpNetConnectOpts;
      return createConnection({ host, port, noDelay: true });
    },
  });
  return outgoing.on('timeout', () => outgoing.destroy(new Error('The hub did not answer.'))).end();
}

function switchingProtocols({ headers }: IncomingMessage): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
  return `HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`;
}

function join(client: Socket, hub: Socket): void {
  // The HTTP parser would read the frames as a request that never ends, and time the connection out.
  client.removeAllListeners('data');
  client.setTimeout(0);
  hub.setTimeout(0);
  // On an error, pipeline closes both sides, so there is nothing left to do.
  pipeline(client, hub, () => {});
  pipeline(hub, client, () => {});
}

function refuse(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8', connection: 'close' }).end(text);
}

/** Takes a WebSocket handshake that came to SillyTavern as an ordinary request, and connects it to the hub. */
export async function relay(home: Home, request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (request.headers.upgrade?.toLowerCase() !== 'websocket') {
    const remedy = 'If a proxy stands before SillyTavern, let it pass WebSockets on.';
    return refuse(response, 426, `This address takes only WebSocket connections. ${remedy}\n`);
  }
  try {
    const outgoing = await sendHandshake(home, handshakeHeaders(request));
    // Only an accepted handshake is joined. After any other, the client could send headers of its own choice.
    outgoing.on('response', () => outgoing.emit('error', new Error('The hub refused the handshake.')));
    outgoing.on('error', () => outgoing.destroy());
    const [answer, hub, firstFrames] = (await once(outgoing, 'upgrade')) as [IncomingMessage, Socket, Buffer];
    if (request.socket.destroyed) return void hub.destroy();
    request.socket.write(Buffer.concat([Buffer.from(switchingProtocols(answer)), firstFrames]));
    join(request.socket, hub);
  } catch {
    refuse(response, 502, "The hub did not take the connection. See SillyTavern's console.\n");
  }
}
