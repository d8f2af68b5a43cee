// The way back to the client of one call, prompt or resource read.
import { randomUUID } from 'node:crypto';
import { deferred, type Deferred } from '../../../base/async.js';
import { membersOf, objectOf, stringIn } from '../../../base/json/members.js';
import type { RawJson } from '../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../base/json/values.js';
import { encodeNotification, MISSING_CAPABILITY, type RpcError, type RpcMessage } from '../../../mcp/rpc.js';
import { HubError, type Failure } from '../../../protocol/errors.js';
import { ASKABLE, type LineLevel } from '../../../protocol/questions.js';
import type { LogLine, Question, Respondent } from '../../core/conversation.js';
import type { Reply } from './reply.js';

const PARTS = ['form', 'url', 'context', 'tools'];

/** The part of a client's capabilities that is about questions. Undefined if it can be asked nothing. */
export function askable(declared: unknown): JsonObject | undefined {
  if (!isObject(declared)) return undefined;
  const kinds = ASKABLE.filter((kind) => isObject(declared[kind])).map((kind) => {
    const parts = PARTS.filter((part) => (declared[kind] as JsonObject)[part]);
    return [kind, Object.fromEntries(parts.map((part) => [part, {}]))] as const;
  });
  return kinds.length > 0 ? Object.fromEntries(kinds) : undefined;
}

export function missingCapability({ message, missingCapabilities }: Failure): RpcError {
  const data = { requiredCapabilities: missingCapabilities };
  return { status: 400, code: MISSING_CAPABILITY, message, data };
}

/** This one is for a client that takes neither questions nor log lines. */
export class Channel {
  readonly respondent: Respondent | undefined = undefined;

  constructor(
    protected reply: Reply,
    public progressToken: unknown,
  ) {}

  /** `stop` ends the work, if the client gives up. */
  whenCancelled(stop: () => void): void {
    this.reply.onCancel = stop;
  }

  notify(message: string): void {
    if (this.reply.canStream) this.reply.notify(message);
  }

  log(line: LogLine): void {
    this.send({ method: 'notifications/message', params: objectOf(line) });
  }

  /** `answer` gets the reply that is to carry the result. */
  end(answer: (reply: Reply) => void): void {
    answer(this.reply);
  }

  protected send(message: object): void {
    this.notify(
      objectOf({ jsonrpc: '2.0', ...message })
        .onOneLine()
        .text(),
    );
  }
}

/** What a client of the 2025 era has said of itself, and the questions that it has open. */
export class SessionQuestions {
  logLevel: LineLevel | undefined = undefined;
  readonly open: Map<unknown, Deferred<RawJson>> = new Map();

  constructor(readonly capabilities: JsonObject | undefined) {}

  channelFor(reply: Reply, { meta }: RpcMessage): Channel {
    const isListening = (this.capabilities ?? this.logLevel) !== undefined && reply.canStream;
    return isListening
      ? new SessionChannel(reply, meta.progressToken, this)
      : new Channel(reply, meta.progressToken);
  }

  answered({ id, result }: RpcMessage): void {
    const answer = this.open.get(id);
    this.open.delete(id);
    if (result) answer?.resolve(result);
    else answer?.reject(new HubError('CANCELLED', 'The caller refused to answer.'));
  }
}

/** A question is a request on the stream of its call, and the answer comes in a POST of its own. */
class SessionChannel extends Channel implements Respondent {
  override readonly respondent: Respondent = this;
  readonly capabilities: JsonObject;
  readonly logLevel: LineLevel | undefined;

  constructor(
    reply: Reply,
    progressToken: unknown,
    private readonly session: SessionQuestions,
  ) {
    super(reply, progressToken);
    this.capabilities = session.capabilities ?? {};
    this.logLevel = session.logLevel;
  }

  ask({ method, params }: Question, closed: AbortSignal): Promise<RawJson> {
    const id = randomUUID();
    const answer = deferred<RawJson>();
    this.session.open.set(id, answer);
    closed.addEventListener('abort', () => {
      if (this.session.open.delete(id))
        this.notify(encodeNotification('notifications/cancelled', { requestId: id }));
    });
    const members = membersOf(params);
    // This era wants an id on each link, and the next has none.
    const isLink = stringIn(members.mode) === 'url';
    this.send({ id, method, params: isLink ? objectOf({ elicitationId: id, ...members }) : params });
    return answer.promise;
  }
}
