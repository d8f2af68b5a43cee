import { randomUUID } from 'node:crypto';
import { LISTS, REFUSED, type RpcError } from '../../../mcp/rpc.js';
import type { Limits } from '../../../protocol/limits.js';
import type { ResourcesAndPrompts } from '../../core/servers.js';
import { askable, SessionQuestions } from './channel.js';
import type { Reply } from './reply.js';
import { Subscriber } from './subscriber.js';

export const SESSION_GONE: RpcError = {
  status: 404,
  code: REFUSED,
  message: 'This session has ended, or the hub has restarted. Connect again, starting with "initialize".',
};

/** A client of the era up to 2025-11-25. It is idle while it has no request or stream open. */
export class ClientSession {
  readonly id: string = randomUUID();
  callsInFlight = 0;
  lastUsedAt: number = performance.now();
  readonly replies: Set<Reply> = new Set();
  /** For cancellation. A careless client may repeat the id of an open request. */
  private readonly byRequestId = new Map<unknown, Set<Reply>>();

  constructor(
    readonly subscriber: Subscriber,
    readonly questions: SessionQuestions,
  ) {}

  adopt(reply: Reply): void {
    this.replies.add(reply);
    const withSameId = this.byRequestId.get(reply.id) ?? new Set();
    this.byRequestId.set(reply.id, withSameId.add(reply));
    reply.closed.listen(() => {
      this.lastUsedAt = performance.now();
      this.replies.delete(reply);
      withSameId.delete(reply);
      if (withSameId.size === 0) this.byRequestId.delete(reply.id);
    });
  }

  cancel(requestId: string | number): void {
    for (const reply of this.byRequestId.get(requestId) ?? []) reply.cancel();
  }
}

export class Sessions {
  private readonly byId = new Map<string, ClientSession>();

  constructor(
    private readonly limits: Limits,
    private readonly resourcesAndPrompts: ResourcesAndPrompts,
  ) {}

  all(): Iterable<ClientSession> {
    return this.byId.values();
  }

  get(id: string): ClientSession | undefined {
    const session = this.byId.get(id);
    return session && !this.expire(session) ? session : undefined;
  }

  /** Few clients end their sessions, so at the limit the longest idle one makes room. */
  open(capabilities: unknown): ClientSession | undefined {
    if (this.byId.size >= this.limits.maxMcpSessions) {
      const idle = [...this.all()].filter(({ replies }) => replies.size === 0);
      if (idle.length === 0) return undefined;
      this.end(idle.reduce((oldest, next) => (next.lastUsedAt < oldest.lastUsedAt ? next : oldest)));
    }
    const session = new ClientSession(
      new Subscriber(this.resourcesAndPrompts, LISTS),
      new SessionQuestions(askable(capabilities)),
    );
    this.byId.set(session.id, session);
    return session;
  }

  end(session: ClientSession): void {
    this.byId.delete(session.id);
    session.subscriber.close();
    for (const reply of session.replies) reply.interrupt(SESSION_GONE);
  }

  /** Ends the session if it has been idle for too long, and says whether it did. */
  expire(session: ClientSession): boolean {
    const isOver =
      session.replies.size === 0 && performance.now() - session.lastUsedAt > this.limits.mcpSessionIdleMs;
    if (isOver) this.end(session);
    return isOver;
  }
}
