import { once } from 'node:events';
import { request, type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { createConnection, type TcpNetConnectOpts } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Home } from '../home/home.js';
import { readText } from '../home/private-file.js';

const ANSWER_TIMEOUT_MS = 10_000;

/** Sends a GET to wherever the hub listens now. Throws if the home folder names no address. */
export function requestHub(home: Home, path: string, headers: OutgoingHttpHeaders = {}): ClientRequest {
  const url = new URL(path, readText(home.address)?.trim().replace(/^ws/, 'http'));
  const outgoing = request(url, {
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

/** A killed hub leaves its address behind, and another program may have that port by now. */
export async function hubAnswers(home: Home): Promise<boolean> {
  try {
    const [response] = (await once(requestHub(home, '/healthz'), 'response')) as [IncomingMessage];
    const health = (await json(response)) as { status?: unknown; engine?: unknown };
    return health.status === 'ok' && typeof health.engine === 'string';
  } catch {
    return false;
  }
}
