// Loaded lazily: a hub with only stdio servers needs no HTTP client.
import { setTimeout as delay } from 'node:timers/promises';
import { ProtocolError, SseError, type FetchLike, type RequestId } from '@modelcontextprotocol/client';
import { hostAlias } from '../../../../base/platform/environment.js';
import type { Home } from '../../../../home/home.js';
import type { HttpConnection } from '../../../../home/servers/entry.js';
import { INSTANCE_HEADER } from '../../../../mcp/own-upstream.js';
import type { RunningCall } from '../../../core/call.js';
import {
  failCall,
  progressOf,
  settleWithError,
  settleWithResult,
  tooDeep,
  tooLarge,
  wantsInput,
} from '../answers.js';
import { Outage, type Link, type LinkOwner } from '../link.js';
import { Bearer } from '../oauth/bearer.js';
import { SignInFile } from '../oauth/store.js';
import type { ListedTool, ServerSession } from '../session.js';
import { Dialer } from './dialer.js';
import { OVERSIZE, STREAM_CUT, StreamableTransport } from './streamable-transport.js';
import { explain } from './explain.js';
import { statusOf, wasRefusedUnrun } from './sdk-errors.js';
import { VerbatimCalls } from './verbatim-calls.js';
import { isEventStream, limitMessages, webFetch } from './web.js';

/** A regular ping finds a dead connection, and keeps an unused session from expiring. */
const HEARTBEAT_MS = 60_000;
const PING_TIMEOUT_MS = 15_000;
const CLOSING_STEP_MS = 1000;

/** A server behind a URL, over Streamable HTTP or SSE. */
export class HttpLink implements Link {
  readonly unsentBytes = 0;
  private readonly dialer: Dialer;
  private readonly bearer: Bearer;
  private readonly verbatim = new VerbatimCalls();
  private readonly running = new Map<RunningCall, { cancel: AbortController; done: Promise<void> }>();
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
    this.dialer = new Dialer(connection, this.fetch, owner);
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

  call(call: RunningCall, tool: ListedTool): void {
    const cancel = new AbortController();
    const done = this.run(call, tool, cancel.signal).finally(() => this.running.delete(call));
    this.running.set(call, { cancel, done });
  }

  abandon(call: RunningCall): void {
    this.running.get(call)?.cancel.abort('The caller no longer waits.');
  }

  async close(reason: string): Promise<void> {
    this.closeReason = reason;
    clearInterval(this.heartbeat);
    const { transport } = this.dialer;
    const briefly = (work: Promise<unknown>): Promise<unknown> =>
      Promise.race([work.catch(() => {}), delay(CLOSING_STEP_MS, 0, { ref: false })]);
    // The server may still refuse a call that is under way without running it. Such a call can be sent again.
    if (this.isLost && !this.dialer.isSse)
      await briefly(Promise.all(Array.from(this.running.values(), ({ done }) => done)));
    for (const [call, { cancel }] of this.running) {
      this.owner.hub.fail(call, { code: 'PROVIDER_GONE', message: reason });
      cancel.abort(reason);
    }
    if (!this.isLost && transport instanceof StreamableTransport) await briefly(transport.terminateSession());
    await Promise.all([this.dialer.close(), this.bearer.close()]);
  }

  private async run(call: RunningCall, tool: ListedTool, signal: AbortSignal): Promise<void> {
    const { owner } = this;
    try {
      const { result, depth } = await this.verbatim.run(call.args, (args) =>
        this.session!.callTool(tool, args, signal, (progress) =>
          owner.hub.progress(call, progressOf(owner, progress)),
        ),
      );
      if (depth > owner.hub.limits.maxDepth) failCall(owner, call, tooDeep(call));
      else settleWithResult(owner, call, result);
    } catch (error) {
      if (!call.hasEnded) await this.settleFailed(call, error);
    }
  }

  private async settleFailed(call: RunningCall, error: unknown): Promise<void> {
    const { owner } = this;
    if (error instanceof ProtocolError && error.code !== STREAM_CUT) {
      return error.code === OVERSIZE
        ? owner.hub.fail(call, tooLarge(owner))
        : settleWithError(owner, call, error);
    }
    if (isInputRequest(error)) return failCall(owner, call, wantsInput(call));
    if (wasRefusedUnrun(error)) {
      await this.check();
      this.running.delete(call);
      if (this.isLost) return owner.resend(call);
    }
    void this.check();
    const message =
      this.closeReason ??
      `The server "${owner.name}" did not complete the call. ${this.diagnose(error).message}`;
    owner.hub.fail(call, { code: statusOf(error) ? 'TOOL_EXECUTION_FAILED' : 'PROVIDER_GONE', message });
  }

  /** Asks whether the server is still there, since one failed request need not mean that it is gone. */
  private check(): Promise<void> {
    if (this.closeReason !== undefined) return Promise.resolve();
    this.checking ??= this.session!.ping(PING_TIMEOUT_MS)
      .catch((error: unknown) => {
        // A server that is slow or shedding load may still finish its running calls.
        if (wasRefusedUnrun(error) || this.running.size === 0) this.lose(this.diagnose(error));
      })
      .finally(() => (this.checking = undefined));
    return this.checking;
  }

  private lose(outage: Outage): void {
    if (this.closeReason !== undefined) return;
    this.isLost = true;
    this.owner.lost(outage);
  }

  private readonly fetch: FetchLike = async (url, init = {}) => {
    const headers = new Headers(init.headers);
    headers.set(INSTANCE_HEADER, this.owner.instanceId);
    const body = typeof init.body === 'string' ? this.verbatim.fillIn(init.body) : init.body;
    const request = { ...init, headers, body };
    const response = await (this.dialer.hasOwnAuthorization
      ? webFetch(url, request)
      : this.bearer.fetch(url, request));
    if (response.ok && init.method === 'GET' && !headers.has('last-event-id')) this.noticeStreamOpened();
    const { maxMessageBytes } = this.owner.hub.limits;
    const requestId = requestIdIn(init.body);
    const limited = limitMessages(response, maxMessageBytes, () => this.refuseOversize(requestId));
    return this.verbatim.overhear(limited, (message) => {
      const { transport } = this.dialer;
      if (response.ok && requestId !== undefined && transport instanceof StreamableTransport)
        transport.refuseStrayAnswer(requestId, message, isEventStream(response));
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

/** The SDK reports that it has no handler for what a 2026-era result asks. */
function isInputRequest(error: unknown): boolean {
  return (error as { code?: unknown }).code === 'CAPABILITY_NOT_SUPPORTED';
}
