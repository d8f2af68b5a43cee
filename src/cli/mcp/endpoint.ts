// The hub's /mcp as the commands reach it.
import type { IncomingMessage, RequestOptions } from 'node:http';
import { setImmediate as endOfTurn } from 'node:timers/promises';
import { urlToHttpOptions } from 'node:url';
import { stampOf } from '../../base/files/watch.js';
import { locateHome } from '../../home/home.js';
import { STOPPING_HEADER } from '../../mcp/handover.js';
import { INSTANCE_HEADER, INSTANCE_VARIABLE } from '../../mcp/own-upstream.js';
import { HubNotRunning, locateHub, webSocketUrl, type HubLocation } from '../connect.js';
import type { ClientOptions } from '../options.js';
import { KeptConnections } from './kept-connections.js';

export interface EndpointRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: Buffer | string;
  readonly signal: AbortSignal;
}

interface Target {
  /** Changes when the token file does. */
  readonly stamp: string;
  readonly lifeline: HubLocation['lifeline'];
  readonly href: string;
  readonly address: Pick<RequestOptions, 'protocol' | 'hostname' | 'port' | 'path' | 'auth'>;
  readonly headers: EndpointRequest['headers'];
}

/** `hubAddress` is as the user types it, or a WebSocket URL. */
export function endpointUrl(hubAddress: string): URL {
  const url = new URL(webSocketUrl(hubAddress).replace(/^ws/i, 'http'));
  url.pathname = url.pathname.replace(/(\/mcp)?\/?$/, '/mcp');
  return url;
}

/** Follows the hub when its port or token changes. */
export class Endpoint {
  private readonly connections = new KeptConnections();
  private readonly tokenFile: string;
  private target: Target | undefined;
  private upcoming: Promise<Target> | undefined;

  constructor(private readonly options: ClientOptions) {
    this.tokenFile = locateHome(options.home).token;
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
    const stamp = stampOf(this.tokenFile);
    const { target } = this;
    try {
      if (target?.stamp === stamp && target.lifeline?.readable) return target;
      target?.lifeline?.destroy();
      return (this.target = await this.locate(stamp));
    } finally {
      this.upcoming = undefined;
    }
  }

  private async locate(stamp: string): Promise<Target> {
    const { url: hubUrl, token, lifeline } = await locateHub(this.options);
    const url = endpointUrl(hubUrl);
    const { protocol, hostname, port, path, auth } = urlToHttpOptions(url);
    const headers = {
      authorization: token && `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      [INSTANCE_HEADER]: process.env[INSTANCE_VARIABLE],
    };
    return { stamp, lifeline, href: url.href, address: { protocol, hostname, port, path, auth }, headers };
  }
}
