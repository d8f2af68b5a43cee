import { setTimeout as delay } from 'node:timers/promises';
import { encodeNotification, listChangedMethod, LISTS, type RpcMessage } from '../../mcp/rpc.js';
import { messagesOf } from './answers.js';
import type { Endpoint, EndpointRequest } from './endpoint.js';
import { discard, type HttpResponse } from './http-response.js';

export type Write = (message: Buffer | string) => Promise<void> | undefined;

export const RETRY_MS = 250;
const FAREWELL_MS = 1000;

/** Keeps a client's one `initialize` good for every session that it takes, across restarts of the hub. */
export class BridgeSession {
  private id: string | undefined;
  private renewal: Promise<void> | undefined;
  private readonly watchedUris = new Set<unknown>();
  private logLevel: unknown;
  private readonly ending = new AbortController();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly greeting: Buffer,
    private readonly write: Write,
  ) {}

  async greet(): Promise<HttpResponse> {
    const { signal } = this.ending;
    const response = await this.endpoint.send({ method: 'POST', body: this.greeting, signal });
    const id = response.headers.get('mcp-session-id');
    if (id !== undefined && this.id === undefined) void this.relayNotices(id);
    this.id = id ?? this.id;
    return response;
  }

  /** A request that met an ended session has not run, so it is sent again in a new one. */
  async send(request: EndpointRequest): Promise<HttpResponse> {
    const usedId = this.id;
    const response = await this.sendOnce(request);
    if (response.status !== 404) return response;
    discard(response);
    if (usedId === this.id) await (this.renewal ??= this.renew().finally(() => (this.renewal = undefined)));
    else await this.renewal;
    return this.sendOnce(request);
  }

  /** Notes what a new session would have to be told again. */
  remember({ method, params }: RpcMessage): void {
    if (method === 'logging/setLevel') this.logLevel = params.level;
    if (method === 'resources/subscribe') this.watchedUris.add(params.uri);
    if (method === 'resources/unsubscribe') this.watchedUris.delete(params.uri);
  }

  async end(): Promise<void> {
    this.ending.abort();
    if (this.id === undefined) return;
    try {
      discard(await this.sendOnce({ method: 'DELETE', signal: AbortSignal.timeout(FAREWELL_MS) }));
    } catch {
      // The hub has gone, and the session with it.
    }
  }

  private sendOnce(request: EndpointRequest): Promise<HttpResponse> {
    return this.endpoint.send({ ...request, headers: { 'mcp-session-id': this.id } });
  }

  private async renew(): Promise<void> {
    discard(await this.greet());
    const level = this.logLevel;
    const wishes = [
      ...(level === undefined ? [] : [{ method: 'logging/setLevel', params: { level } }]),
      ...Array.from(this.watchedUris, (uri) => ({ method: 'resources/subscribe', params: { uri } })),
    ];
    for (const wish of wishes) {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 'again', ...wish });
      discard(await this.sendOnce({ method: 'POST', body, signal: this.ending.signal }));
    }
  }

  private async relayNotices(firstId: string): Promise<void> {
    const { signal } = this.ending;
    let knownId: string | undefined = firstId;
    // The first wait lets the answer to `initialize` reach the client before any notice.
    while (await delay(RETRY_MS, true, { signal }).catch(() => false)) {
      try {
        const response = await this.send({ method: 'GET', signal });
        if (response.status !== 200) {
          discard(response);
          continue;
        }
        if (knownId !== this.id) {
          knownId = this.id;
          for (const list of LISTS) await this.write(encodeNotification(listChangedMethod(list)));
        }
        for await (const notice of messagesOf(response)) await this.write(notice);
      } catch {
        // The hub is away. The client hears of that when it next asks for something.
      }
    }
  }
}
