import type { InitializeResult } from '@modelcontextprotocol/server';
import { RawJson } from '../../../base/json/raw-json.js';
import {
  CAPABILITIES,
  eraOf,
  NOT_CACHEABLE,
  SERVER_INFO,
  SESSION_VERSIONS,
  stamped,
  STATELESS_VERSIONS,
  statelessProblem,
  unsupportedVersion,
  type Era,
} from '../../../mcp/eras.js';
import { INVALID_PARAMS, isRequestId, REFUSED, type RpcMessage } from '../../../mcp/rpc.js';
import { isLineLevel, LINE_LEVELS } from '../../../protocol/questions.js';
import type { Hub } from '../../core/hub.js';
import type { ResourcesAndPrompts, ServerDirectory } from '../../core/servers.js';
import { joinedInstructions } from './instructions.js';
import type { Reply } from './reply.js';
import { Rounds } from './rounds.js';
import { SESSION_GONE, type ClientSession, type Sessions } from './sessions.js';
import type { Subscriber } from './subscriber.js';
import { callTool, type CallCount } from './tool-call.js';
import { ToolList } from './tool-list.js';

const DISCOVERY = stamped({
  supportedVersions: STATELESS_VERSIONS,
  capabilities: CAPABILITIES,
  ...NOT_CACHEABLE,
});

function setLevel(session: ClientSession, { params: { level } }: RpcMessage, reply: Reply): void {
  if (!isLineLevel(level)) {
    const message = `"params.level" is unknown. Use one of: ${LINE_LEVELS.join(', ')}.`;
    return reply.error({ code: INVALID_PARAMS, message });
  }
  session.questions.logLevel = level;
  reply.result(RawJson.EMPTY_OBJECT);
}

/** Takes each message to the one place that serves it. */
export class Router {
  /** The open `subscriptions/listen` requests, each with the function that ends it in good order. */
  readonly listeners: Map<Subscriber, () => void> = new Map();
  readonly rounds: Rounds;
  private readonly toolList: ToolList;
  /** Stateless clients cannot be told apart, so they count as one. */
  private readonly statelessCalls: CallCount = { callsInFlight: 0 };

  constructor(
    private readonly hub: Hub,
    private readonly resourcesAndPrompts: ResourcesAndPrompts,
    private readonly servers: ServerDirectory,
    private readonly sessions: Sessions,
    private readonly onFault: (reply: Reply, error: unknown) => void,
  ) {
    this.toolList = new ToolList(hub);
    this.rounds = new Rounds(hub.limits);
  }

  route(message: RpcMessage, reply: Reply): void {
    const era = eraOf(message, reply.exchange.head.headers['mcp-protocol-version']);
    const isRequest = message.id !== undefined && message.method !== undefined;
    if (era === 'stateless') return isRequest ? this.routeStateless(message, reply) : reply.acknowledge(202);
    if (isRequest && message.method === 'initialize') return this.initialize(message, reply);

    const session = this.sessionOf(reply);
    if (!session) return;
    session.adopt(reply);
    if (!isRequest) {
      const { requestId } = message.params;
      if (message.method === 'notifications/cancelled' && isRequestId(requestId)) session.cancel(requestId);
      if (message.method === undefined) session.questions.answered(message);
      reply.acknowledge(202);
    } else if (message.method === 'ping') reply.result(RawJson.EMPTY_OBJECT);
    else if (message.method === 'logging/setLevel') setLevel(session, message, reply);
    else this.serve(message, era, reply, session);
  }

  /** The session that a request names. If there is none, the request has been answered. */
  sessionOf(reply: Reply): ClientSession | undefined {
    const { 'mcp-session-id': id, 'mcp-protocol-version': version } = reply.exchange.head.headers;
    const session = id === undefined ? undefined : this.sessions.get(id);
    if (id === undefined) {
      const message = 'The header Mcp-Session-Id is missing. Send "initialize" first, and repeat its header.';
      reply.error({ status: 400, code: REFUSED, message });
    } else if (!session) reply.error(SESSION_GONE);
    else if (version === undefined || SESSION_VERSIONS.includes(version)) return session;
    else reply.error(unsupportedVersion(version, SESSION_VERSIONS));
    return undefined;
  }

  private routeStateless(message: RpcMessage, reply: Reply): void {
    const problem = statelessProblem(message, reply.exchange.head.headers);
    if (problem) reply.error(problem);
    else if (message.method === 'server/discover')
      reply.result(RawJson.of({ ...DISCOVERY, instructions: joinedInstructions(this.servers) }));
    else this.serve(message, 'stateless', reply, undefined);
  }

  private initialize({ params: { protocolVersion: wanted, capabilities } }: RpcMessage, reply: Reply): void {
    if (typeof wanted !== 'string') {
      const message = `"params.protocolVersion" is missing. Send a version, such as "${SESSION_VERSIONS[0]}".`;
      return reply.error({ code: INVALID_PARAMS, message });
    }
    const session = this.sessions.open(capabilities);
    if (!session) {
      const message = 'The hub has too many MCP clients. Close some, or raise limits.maxMcpSessions.';
      return reply.error({ status: 503, code: REFUSED, message });
    }
    const protocolVersion = SESSION_VERSIONS.includes(wanted) ? wanted : SESSION_VERSIONS[0]!;
    const result: InitializeResult = {
      protocolVersion,
      capabilities: CAPABILITIES,
      serverInfo: SERVER_INFO,
      instructions: joinedInstructions(this.servers),
    };
    reply.addHeader('mcp-session-id', session.id);
    reply.result(RawJson.of(result));
  }

  private serve(message: RpcMessage, era: Era, reply: Reply, session: ClientSession | undefined): void {
    const { hub, resourcesAndPrompts, listeners } = this;
    const onFault = (error: unknown): void => this.onFault(reply, error);
    const channel = (session?.questions ?? this.rounds).channelFor(reply, message);
    if (!channel) return;
    if (message.method === 'tools/call') {
      callTool(hub, session ?? this.statelessCalls, message, era, channel, this.onFault);
    } else if (message.method === 'tools/list') {
      this.toolList
        .result(era)
        .then((result) => reply.result(result))
        .catch(onFault);
    } else {
      const request = {
        resourcesAndPrompts,
        message,
        reply,
        channel,
        subscriber: session?.subscriber,
        listeners,
        client: session ?? channel,
      };
      import('./resource-and-prompt-methods.js')
        .then(({ serveResourceOrPrompt }) => serveResourceOrPrompt(request, era))
        .catch(onFault);
    }
  }
}
