// Loaded lazily: a hub with only stdio servers needs no HTTP client.
import { setTimeout as delay } from 'node:timers/promises';
import { SseError, type FetchLike, type RequestId } from '@modelcontextprotocol/client';
import { hostAlias } from '../../../../base/platform/environment.js';
import type { Home } from '../../../../home/home.js';
import type { HttpConnection } from '../../../../home/servers/entry.js';
import { INSTANCE_HEADER } from '../../../../mcp/own-upstream.js';
import { tooLarge } from '../answers.js';
import { Driver } from '../driver/driver.js';
import { Outage, type Link, type LinkOwner } from '../link.js';
import { Bearer } from '../oauth/bearer.js';
import { SignInFile } from '../oauth/store.js';
import type { ServerSession } from '../session.js';
import { Dialer } from './dialer.js';
import { OVERSIZE, StreamableTransport } from './streamable-transport.js';
import { explain } from './explain.js';
import { Posts } from './posts.js';
import { statusOf, wasRefusedUnrun } from './sdk-errors.js';
import { intercept, isEventStream, limitMessages, webFetch } from './web.js';

/** A regular ping finds a dead connection, and keeps an unused session from expiring. */
const HEARTBEAT_MS = 60_000;
const PING_TIMEOUT_MS = 15_000;
const CLOSING_STEP_MS = 1000;

/** A server behind a URL, over Streamable HTTP or SSE. */
export class HttpLink implements Link {
  readonly unsentBytes = 0;
  readonly driver: Driver;
  readonly dialer: Dialer;
  private readonly posts: Posts;
  private readonly bearer: Bearer;
  private session: ServerSession | undefined;
  private heartbeat: NodeJS.Timeout | undefined;
  private checking: Promise<void> | undefined;
  private hadNoticeStream = false;
  private isLost = false;
  private closeReason: string | undefined;

  constructor(
    connection: HttpConnection,
    private readonly owner: LinkOwner,
    home: Home,
  ) {
    this.dialer = new Dialer(connection, this.fetch, owner, this.watch);
    this.posts = new Posts(owner, this);
    this.driver = new Driver(owner, this.posts);
    this.bearer = new Bearer(connection.oauth, new SignInFile(home, owner.name, connection.url));
  }

  get transport(): 'http' | 'sse' {
    return this.dialer.isSse ? 'sse' : 'http';
  }

  async connect(): Promise<ServerSession> {
    const session = await this.dialer.connect();
    if (this.closeReason !== undefined) throw new Error(this.closeReason);
    this.session = session;
    // An event source reconnects by itself, but into a new session that nobody has initialised.
    this.dialer.transport!.onerror = (error) =>
      error instanceof SseError
        ? this.lose(new Outage('retrying', 'Its event stream has ended. The hub is connecting again.'))
        : void this.check();
    this.heartbeat = setInterval(() => void this.check(), HEARTBEAT_MS).unref();
    return session;
  }

  diagnose(error: unknown): Outage {
    const { name, secrets } = this.owner;
    const { url, hasOwnAuthorization } = this.dialer;
    return explain(error, { name, secrets, url, hasOwnAuthorization, hostAlias: hostAlias() });
  }

  async close(reason: string): Promise<void> {
    this.closeReason = reason;
    clearInterval(this.heartbeat);
    const { transport } = this.dialer;
    const briefly = (work: Promise<unknown>): Promise<unknown> =>
      Promise.race([work.catch(() => {}), delay(CLOSING_STEP_MS, 0, { ref: false })]);
    // The server may still refuse a call that is under way without running it. Such a call can be sent again.
    if (this.isLost && !this.dialer.isSse) await briefly(this.posts.whenDone());
    this.driver.failAll({ code: 'PROVIDER_GONE', message: reason });
    this.posts.stop();
    if (!this.isLost && transport instanceof StreamableTransport) await briefly(transport.terminateSession());
    await Promise.all([this.dialer.close(), this.bearer.close()]);
  }

  async failed(id: number, error: unknown): Promise<void> {
    if (wasRefusedUnrun(error)) {
      await this.check();
      if (this.isLost && this.driver.resend(id)) return;
    }
    void this.check();
    const message =
      this.closeReason ??
      `The server "${this.owner.name}" did not complete the request. ${this.diagnose(error).message}`;
    this.driver.fail(id, { code: statusOf(error) ? 'TOOL_EXECUTION_FAILED' : 'PROVIDER_GONE', message });
  }

  /** Asks whether the server is still there, since one failed request need not mean that it is gone. */
  private check(): Promise<void> {
    if (this.closeReason !== undefined) return Promise.resolve();
    this.checking ??= this.session!.ping(PING_TIMEOUT_MS)
      .catch((error: unknown) => {
        // A server that is slow or shedding load may still finish its running calls.
        if (wasRefusedUnrun(error) || this.driver.isIdle) this.lose(this.diagnose(error));
      })
      .finally(() => (this.checking = undefined));
    return this.checking;
  }

  private lose(outage: Outage): void {
    if (this.closeReason !== undefined) return;
    this.isLost = true;
    this.owner.lost(outage);
  }

  private readonly fetch: FetchLike = (url, init = {}) => {
    const headers = new Headers(init.headers);
    headers.set(INSTANCE_HEADER, this.owner.instanceId);
    const request = { ...init, headers };
    return this.dialer.hasOwnAuthorization ? webFetch(url, request) : this.bearer.fetch(url, request);
  };

  /** The SDK holds the connection's own stream, and what comes there may be for the driver. */
  private readonly watch = (response: Response, { method, headers, body }: RequestInit): Response => {
    if (response.ok && method === 'GET' && !new Headers(headers).has('last-event-id'))
      this.noticeStreamOpened();
    const { maxMessageBytes } = this.owner.hub.limits;
    const requestId = requestIdIn(body);
    const limited = limitMessages(response, maxMessageBytes, () => this.refuseOversize(requestId));
    if (!response.ok) return limited;
    return intercept(limited, (message, depth) => {
      const { transport } = this.dialer;
      if (requestId === undefined) return this.driver.receive(message, depth);
      if (transport instanceof StreamableTransport)
        transport.refuseStrayAnswer(requestId, message, isEventStream(response));
      return false;
    });
  };

  /** Changes may have been announced while there was no stream. */
  private noticeStreamOpened(): void {
    if (this.hadNoticeStream) this.owner.listChanged('tools');
    this.hadNoticeStream = true;
  }

  private refuseOversize(requestId: RequestId | undefined): void {
    const { transport } = this.dialer;
    const { message } = tooLarge(this.owner);
    if (!(transport instanceof StreamableTransport)) return this.lose(new Outage('retrying', message));
    if (requestId !== undefined) transport.giveUp(requestId, OVERSIZE, message);
  }
}

/** Undefined unless the body is a request. */
function requestIdIn(body: unknown): RequestId | undefined {
  const message = typeof body === 'string' ? (JSON.parse(body) as { id?: RequestId; method?: string }) : {};
  return message.method === undefined ? undefined : message.id;
}
