import { setTimeout as delay } from 'node:timers/promises';
import { batched } from '../../../base/async.js';
import { messageOf } from '../../../base/errors.js';
import { REUSE_MS, STOPPING_HEADER } from '../../../mcp/handover.js';
import { decodeMessage, INTERNAL_ERROR, REFUSED, type List, type RpcError } from '../../../mcp/rpc.js';
import type { Hub } from '../../core/hub.js';
import type { ResourcesAndPrompts, ServerDirectory } from '../../core/servers.js';
import type { Logger } from '../../log/log.js';
import { BodyReader, type BodyRefusal } from '../../net/http-bodies.js';
import type { HttpExchange } from '../../net/http.js';
import type { OutboxPool } from '../../net/outbox-pool.js';
import { admit, type AccessRules } from './access.js';
import { Reply } from './reply.js';
import { Router } from './router.js';
import { Sessions } from './sessions.js';

export interface McpDoorParts extends AccessRules {
  readonly hub: Hub;
  readonly servers: ServerDirectory;
  readonly resourcesAndPrompts: ResourcesAndPrompts;
  readonly outboxes: OutboxPool;
  readonly logger: Logger;
}

/** Proxies close a connection that has been silent for a minute, and Node's fetch after five. */
const BEAT_MS = 15_000;
/** So that a server's hundred tools are one notice. */
const NOTICE_DELAY_MS = 20;

const refusal = (status: number, message: string): RpcError => ({ status, code: REFUSED, message });
const SHUTTING_DOWN = refusal(503, 'The hub is shutting down. Try again once it has been started.');
const TOKEN_REPLACED = refusal(401, 'The token has been replaced. Connect again with the new one.');
const TOO_MANY = refusal(
  503,
  'The hub has too many requests open. Try again, or raise limits.maxConnections.',
);
const NO_ROOM = refusal(
  503,
  'The hub is receiving too much at once. Try again, or raise limits.maxTotalArgumentBytes.',
);
const NOT_JSON = refusal(415, 'The body must be JSON. Send the header "Content-Type: application/json".');
const WRONG_METHOD = refusal(
  405,
  'This is an MCP endpoint. Set your client to the Streamable HTTP transport (not SSE), which sends POST.',
);

function turnAway(reply: Reply): void {
  reply.addHeader(STOPPING_HEADER, 'true');
  reply.error(SHUTTING_DOWN);
}

/** Serves `/mcp`: Streamable HTTP in both of MCP's eras. */
export class McpDoor {
  private readonly replies = new Set<Reply>();
  private readonly bodies: BodyReader;
  private readonly sessions: Sessions;
  private readonly router: Router;
  private readonly beat: NodeJS.Timeout;
  private readonly changedLists = new Set<List>();
  private readonly announceBatch = batched(NOTICE_DELAY_MS, () => this.announce());
  private isClosing = false;
  private wasUsed = false;

  constructor(private readonly parts: McpDoorParts) {
    const { hub, resourcesAndPrompts, token } = parts;
    this.bodies = new BodyReader(hub.limits);
    this.sessions = new Sessions(hub.limits, resourcesAndPrompts);
    this.router = new Router(hub, resourcesAndPrompts, parts.servers, this.sessions, (reply, error) =>
      this.fault(reply, error),
    );
    hub.tools.changed.listen(() => this.announceSoon('tools'));
    resourcesAndPrompts.listChanged.listen((list) => this.announceSoon(list));
    token.rotated.listen(() => this.endAll(TOKEN_REPLACED));
    const beatMs = Math.min(BEAT_MS, hub.limits.stallTimeoutMs / 2);
    this.beat = setInterval(() => {
      for (const reply of this.replies) reply.beat();
      for (const session of this.sessions.all()) this.sessions.expire(session);
    }, beatMs).unref();
  }

  handle(exchange: HttpExchange): void {
    const headers = admit(exchange, this.parts);
    if (!headers) return;
    const reply = new Reply(exchange, headers, this.parts.outboxes, this.logDrop);
    if (this.isClosing) return turnAway(reply);
    if (this.replies.size >= this.parts.hub.limits.maxConnections) return reply.error(TOO_MANY);
    this.wasUsed = true;
    this.replies.add(reply);
    reply.closed.listen(() => this.replies.delete(reply));

    const { method, headers: given } = exchange.head;
    if (method === 'POST') this.receive(reply);
    else if (method === 'GET' && given['mcp-session-id'] !== undefined) this.openStream(reply);
    else if (method === 'DELETE') this.endSession(reply);
    else {
      reply.addHeader('allow', 'GET, POST, DELETE');
      reply.error(WRONG_METHOD);
    }
  }

  /** Resolves when every client has been given what was waiting for it. */
  async close(): Promise<void> {
    this.isClosing = true;
    clearInterval(this.beat);
    for (const endListening of this.router.listeners.values()) endListening();
    this.endAll(SHUTTING_DOWN);
    if (this.wasUsed) await delay(REUSE_MS);
    await Promise.all(
      [...this.replies].map((reply) => new Promise((resolve) => reply.closed.listen(resolve))),
    );
  }

  private receive(reply: Reply): void {
    const contentType = reply.exchange.head.headers['content-type'] ?? '';
    if (!/^application\/json\s*(;|$)/i.test(contentType)) return reply.error(NOT_JSON);
    reply.onCancel = this.bodies.read(reply.exchange, (body) => {
      try {
        this.dispatch(body, reply);
      } catch (error) {
        this.fault(reply, error);
      }
    });
  }

  private dispatch(body: Buffer | BodyRefusal, reply: Reply): void {
    const { maxMessageBytes, maxDepth } = this.parts.hub.limits;
    if (body === 'no room') return reply.error(NO_ROOM);
    if (body === 'too large') {
      const message = `The message is over ${maxMessageBytes} bytes. Send less, or raise limits.maxMessageBytes.`;
      return reply.error(refusal(413, message));
    }
    const message = decodeMessage(body, maxDepth);
    // The id of a client's response is not one of its requests'.
    if (message.error || message.method !== undefined) reply.id = message.id;
    if (message.error) reply.error(message.error);
    // While the last calls finish, a kept connection still leads here. It may cancel them, but start nothing.
    else if (this.parts.hub.isClosing && reply.id !== undefined) turnAway(reply);
    else this.router.route(message, reply);
  }

  private openStream(reply: Reply): void {
    if (this.parts.hub.isClosing) return turnAway(reply);
    const session = this.router.sessionOf(reply);
    if (!session) return;
    session.adopt(reply);
    reply.showLife();
    session.subscriber.attach(reply);
  }

  private endSession(reply: Reply): void {
    const session = this.router.sessionOf(reply);
    if (!session) return;
    this.sessions.end(session);
    reply.acknowledge(200);
  }

  private endAll(reason: RpcError): void {
    for (const reply of this.replies) reply.interrupt(reason);
    this.router.rounds.endAll();
    for (const session of this.sessions.all()) this.sessions.end(session);
  }

  private announceSoon(list: List): void {
    this.changedLists.add(list);
    this.announceBatch();
  }

  private announce(): void {
    for (const list of this.changedLists) {
      for (const { subscriber } of this.sessions.all()) subscriber.listChanged(list);
      for (const subscriber of this.router.listeners.keys()) subscriber.listChanged(list);
    }
    this.changedLists.clear();
  }

  private readonly logDrop = (reason: string): void =>
    this.parts.logger.warn({ reason }, 'An MCP client was dropped.');

  private fault(reply: Reply, error: unknown): void {
    this.parts.logger.error({ code: 'SERVER_ERROR' }, `An MCP request failed: ${messageOf(error)}`);
    const message = "The hub failed on this request. Look at the hub's log for the cause.";
    reply.interrupt({ status: 500, code: INTERNAL_ERROR, message });
  }
}
