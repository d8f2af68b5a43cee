import { SSEClientTransport, type FetchLike } from '@modelcontextprotocol/client';
import type { CookieJar } from 'tough-cookie';
import type { HttpConnection } from '../../../../home/servers/entry.js';
import { LOOP_DETECTED } from '../../../../mcp/own-upstream.js';
import { ServerSession, type SessionEvents } from '../session.js';
import { StreamableTransport } from './streamable-transport.js';
import { connectFailureOf, isRefreshFailure, statusOf } from './sdk-errors.js';

const MAX_REDIRECTS = 5;

const isSameServer = (from: URL, to: URL): boolean =>
  to.origin === from.origin || (!from.port && to.origin === `https://${from.hostname}`);

/** No other way of asking would get past this error. */
function isFinal(error: unknown): boolean {
  return (
    [401, 403, 429, LOOP_DETECTED].includes(statusOf(error) ?? 0) ||
    connectFailureOf(error) !== undefined ||
    isRefreshFailure(error)
  );
}

/** Finds the transport and the era that a URL speaks. */
export class Dialer {
  readonly url: URL;
  /** The one being tried, or in use. */
  transport: StreamableTransport | SSEClientTransport | undefined;
  /** Set once connected. */
  session: ServerSession | undefined;
  /** Where messages go. An SSE server names a URL of its own for them. */
  private postUrl: URL;
  private readonly headers: Headers;
  /** Made when the first cookie comes. A load balancer uses one to keep a session on one machine. */
  private cookies: Promise<CookieJar> | undefined;
  private isClosed = false;

  constructor(
    private readonly connection: HttpConnection,
    private readonly send: FetchLike,
    private readonly events: SessionEvents,
    /** Sees each response that the SDK is about to read. */
    private readonly watch: (response: Response, request: RequestInit) => Response = (response) => response,
  ) {
    this.url = this.postUrl = new URL(connection.url);
    this.headers = new Headers(connection.headers);
  }

  get hasOwnAuthorization(): boolean {
    return this.headers.has('authorization');
  }

  get isSse(): boolean {
    return this.transport
      ? this.transport instanceof SSEClientTransport
      : this.connection.transport === 'sse';
  }

  async connect(): Promise<ServerSession> {
    if (this.connection.transport === 'sse') return this.open('sse', 'legacy');
    try {
      return await this.open('http', 'any').catch((error: unknown) => {
        // Some older servers answer the probe for the 2026 era with a 500, or not at all.
        if (isFinal(error) || (statusOf(error) ?? 500) < 500) throw error;
        return this.open('http', 'legacy');
      });
    } catch (error) {
      if (isFinal(error) || this.connection.transport === 'http') throw error;
      return this.open('sse', 'legacy').catch((sseError: unknown) => {
        this.transport = undefined;
        throw isFinal(sseError) ? sseError : error;
      });
    }
  }

  /** A request within the session. It follows a redirect as the SDK does: only to the same server. */
  async request(init: Omit<RequestInit, 'headers'> & { headers: Record<string, string> }): Promise<Response> {
    const { transport } = this;
    const id = transport instanceof StreamableTransport ? transport.sessionId : undefined;
    const version = this.session?.version;
    const headers = {
      ...init.headers,
      ...(id && { 'mcp-session-id': id }),
      ...(version && { 'mcp-protocol-version': version }),
    };
    for (let url = this.postUrl, redirects = 0; ; redirects++) {
      const response = await this.fetch(url, { ...init, headers, redirect: 'manual' });
      const location = [307, 308].includes(response.status) && response.headers.get('location');
      const target = location && URL.canParse(location, url) ? new URL(location, url) : undefined;
      if (!target || redirects === MAX_REDIRECTS || !isSameServer(url, target)) return response;
      await response.body?.cancel();
      url = target;
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.transport?.close();
  }

  /** Adds the entry's headers and the server's cookies. No request goes to another server. */
  private readonly fetch: FetchLike = async (url, init) => {
    const headers = new Headers(this.headers);
    new Headers(init?.headers).forEach((value, name) => headers.set(name, value));
    const cookies = this.cookies && (await this.cookies).getCookieStringSync(String(url));
    if (cookies) headers.set('cookie', [headers.get('cookie'), cookies].filter(Boolean).join('; '));
    const response = await this.send(url, { ...init, headers });
    for (const cookie of response.headers.getSetCookie()) {
      this.cookies ??= import('tough-cookie').then(({ CookieJar }) => new CookieJar());
      (await this.cookies).setCookieSync(cookie, String(url), { ignoreError: true });
    }
    return response;
  };

  private async open(kind: 'http' | 'sse', era: 'legacy' | 'any'): Promise<ServerSession> {
    if (this.isClosed) throw new Error('The server has been stopped.');
    const fetch: FetchLike = async (url, init = {}) => {
      if (init.method === 'POST') this.postUrl = new URL(url);
      return this.watch(await this.fetch(url, init), init);
    };
    const transport =
      kind === 'sse' ? new SSEClientTransport(this.url, { fetch }) : new StreamableTransport(this.url, fetch);
    this.transport = transport;
    const session = new ServerSession(this.events);
    try {
      await session.connect(transport, era);
      return (this.session = session);
    } catch (error) {
      // An event source would otherwise go on reconnecting.
      await transport.close();
      throw error;
    }
  }
}
