// The hub's /mcp as the commands reach it.
import { validateHeaderValue } from 'node:http';
import { urlToHttpOptions } from 'node:url';
import { stampOf } from '../../base/files/watch.js';
import { locateHome } from '../../home/home.js';
import { STOPPING_HEADER } from '../../mcp/handover.js';
import { INSTANCE_HEADER, INSTANCE_VARIABLE } from '../../mcp/own-upstream.js';
import { HubNotRunning, locateHub, webSocketUrl, type HubLocation } from '../connect.js';
import type { ClientOptions } from '../options.js';
import { discard, type HttpResponse } from './http-response.js';
import { KeptConnections, NotConnected, type Address, type StopSignal } from './kept-connections.js';

export interface EndpointRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: Buffer | string;
  readonly signal: StopSignal;
}

interface Target {
  /** Changes when the token file does. */
  readonly stamp: string;
  readonly lifeline: HubLocation['lifeline'];
  readonly href: string;
  readonly address: Address;
  /** All of a request's head that is the same each time, from the path on. */
  readonly head: string;
}

function headerLines(headers: EndpointRequest['headers']): string {
  let lines = '';
  for (const name in headers) {
    if (headers[name] === undefined) continue;
    validateHeaderValue(name, headers[name]);
    lines += `${name}: ${headers[name]}\r\n`;
  }
  return lines;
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
  async send(request: EndpointRequest): Promise<HttpResponse> {
    const { method, headers, body = '', signal } = request;
    const { href, address, head, stamp } = await (this.upcoming ??= this.prepare());
    if (signal.aborted) throw new Error('it was cancelled');
    const length = Buffer.byteLength(body);
    const start = `${method} ${head}${headerLines(headers)}content-length: ${length}\r\n\r\n`;
    const bytes = Buffer.allocUnsafe(start.length + length);
    bytes.write(start, 'latin1');
    bytes.set(typeof body === 'string' ? Buffer.from(body) : body, start.length);
    let response: HttpResponse;
    try {
      response = await this.connections.request(address, bytes, signal);
    } catch (error) {
      throw error instanceof NotConnected ? new HubNotRunning(`nothing answers at ${href}`) : error;
    }
    if (response.status === 401 && stamp !== stampOf(this.tokenFile)) {
      // The token has been replaced, and the request has not run.
      discard(response);
      if (this.target?.stamp === stamp) this.target.lifeline?.destroy();
      return this.send(request);
    }
    if (!response.headers.has(STOPPING_HEADER)) return response;
    discard(response);
    throw new HubNotRunning(`the one at ${href} is shutting down`);
  }

  /** Shared by the requests of one turn of the event loop. Only at its end has Node seen which connections closed. */
  private async prepare(): Promise<Target> {
    await new Promise(setImmediate);
    const { target } = this;
    try {
      if (target?.lifeline?.readable) return target;
      target?.lifeline?.destroy();
      return (this.target = await this.locate(stampOf(this.tokenFile)));
    } finally {
      this.upcoming = undefined;
    }
  }

  private async locate(stamp: string): Promise<Target> {
    const { url: hubUrl, token, lifeline } = await locateHub(this.options);
    const url = endpointUrl(hubUrl);
    const { hostname, path, auth } = urlToHttpOptions(url);
    const isSecure = url.protocol === 'https:';
    const headers = {
      host: url.host,
      authorization: token
        ? `Bearer ${token}`
        : auth
          ? `Basic ${Buffer.from(auth).toString('base64')}`
          : undefined,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      [INSTANCE_HEADER]: process.env[INSTANCE_VARIABLE],
    };
    const address = { host: hostname!, port: Number(url.port) || (isSecure ? 443 : 80), isSecure };
    return { stamp, lifeline, href: url.href, address, head: `${path} HTTP/1.1\r\n${headerLines(headers)}` };
  }
}
