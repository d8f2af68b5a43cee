// The hub's /mcp as the commands reach it.
import { statSync } from 'node:fs';
import type { IncomingMessage, RequestOptions } from 'node:http';
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { urlToHttpOptions } from 'node:url';
import { locateHome } from '../../home/home.js';
import { STOPPING_HEADER } from '../../mcp/handover.js';
import { INSTANCE_HEADER, INSTANCE_VARIABLE } from '../../mcp/own-upstream.js';
import { HubNotRunning, locateHub } from '../connect.js';
import type { ClientOptions } from '../options.js';
import { KeptConnections } from './kept-connections.js';

export interface EndpointRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: Buffer | string;
  readonly signal: AbortSignal;
}

interface Target {
  /** Changes when the address file or the token file does. */
  readonly stamp: string;
  readonly href: string;
  readonly address: Pick<RequestOptions, 'protocol' | 'hostname' | 'port' | 'path' | 'auth'>;
  readonly headers: EndpointRequest['headers'];
}

export function locateEndpoint(options: ClientOptions): { url: URL; authorization: string | undefined } {
  const { url: webSocketUrl, token } = locateHub(options);
  const url = new URL(webSocketUrl.replace(/^ws/i, 'http'));
  url.pathname = url.pathname.replace(/(\/mcp)?\/?$/, '/mcp');
  return { url, authorization: token && `Bearer ${token}` };
}

function stampOf(path: string): string {
  try {
    const { ino, ctimeMs, size } = statSync(path);
    return `${ino} ${ctimeMs} ${size}`;
  } catch {
    return 'none';
  }
}

/** Follows the hub when its port or token changes. */
export class Endpoint {
  private readonly connections = new KeptConnections();
  private readonly files: readonly string[];
  private target: Target | undefined;
  private upcoming: Promise<Target> | undefined;

  constructor(private readonly options: ClientOptions) {
    const { address, token } = locateHome(options.home);
    this.files = [address, token];
  }

  /** Rejects with `HubNotRunning` only if the request has not run, so that sending again runs nothing twice. */
  async send({ method, headers: given, body, signal }: EndpointRequest): Promise<IncomingMessage> {
    const { href, address, headers: common } = await (this.upcoming ??= this.prepare());
    signal.throwIfAborted();
    const headers: Record<string, string> = {};
    for (const some of [common, given]) {
      for (const name in some) if (some[name] !== undefined) headers[name] = some[name];
    }
    return new Promise((resolve, reject) => {
      const request = this.connections.request({ ...address, method, headers });
      // The `signal` option does the same at a higher cost.
      const abort = (): void => void request.destroy(signal.reason as Error);
      signal.addEventListener('abort', abort);
      let hasConnected = false;
      request
        .on('socket', (socket) => {
          if (request.reusedSocket) hasConnected = true;
          else socket.once('connect', () => (hasConnected = true));
        })
        .on('response', (response) => {
          if (response.headers[STOPPING_HEADER] === undefined) return resolve(response);
          response.destroy();
          reject(new HubNotRunning(`the one at ${href} is shutting down`));
        })
        .on('error', (error) =>
          reject(hasConnected ? error : new HubNotRunning(`nothing answers at ${href}`)),
        )
        .on('close', () => signal.removeEventListener('abort', abort))
        .end(body);
    });
  }

  /** Shared by the requests of one turn of the event loop. Only at its end has Node seen which connections closed. */
  private async prepare(): Promise<Target> {
    do await endOfTurn();
    while (this.connections.dropDoubtful());
    this.upcoming = undefined;
    const stamp = this.files.map(stampOf).join();
    return this.target?.stamp === stamp ? this.target : (this.target = this.locate(stamp));
  }

  private locate(stamp: string): Target {
    const { url, authorization } = locateEndpoint(this.options);
    const { protocol, hostname, port, path, auth } = urlToHttpOptions(url);
    const headers = {
      authorization,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      [INSTANCE_HEADER]: process.env[INSTANCE_VARIABLE],
    };
    return { stamp, href: url.href, address: { protocol, hostname, port, path, auth }, headers };
  }
}
