// Questions in the 2026 era. A request ends with them, and the client repeats it with the answers. The work goes on
// meanwhile, since its source may be of any kind, and `requestState` is the random name under which it waits.
import { randomUUID } from 'node:crypto';
import { deferred, type Deferred } from '../../../base/async.js';
import { Deadline } from '../../../base/deadline.js';
import { membersOf, objectOf, type RawMembers } from '../../../base/json/members.js';
import type { RawJson } from '../../../base/json/raw-json.js';
import type { JsonObject } from '../../../base/json/values.js';
import { CAPABILITIES_KEY, LOG_LEVEL_KEY, stamped, subjectOf } from '../../../mcp/eras.js';
import { INVALID_PARAMS, REFUSED, type RpcMessage } from '../../../mcp/rpc.js';
import type { Limits } from '../../../protocol/limits.js';
import { isLineLevel, type LineLevel } from '../../../protocol/questions.js';
import { isAnswerTo, type Question, type Respondent } from '../../core/conversation.js';
import { askable, Channel } from './channel.js';
import type { Reply } from './reply.js';

const topicOf = (message: RpcMessage): string => `${message.method} ${subjectOf(message)}`;
const answersIn = ({ params }: RpcMessage): RawMembers =>
  membersOf(params.inputResponses as RawJson | undefined);

function logLevelOf({ meta }: RpcMessage): LineLevel | undefined {
  const level = meta[LOG_LEVEL_KEY];
  return isLineLevel(level) ? level : undefined;
}

class RoundsChannel extends Channel implements Respondent {
  override readonly respondent: Respondent = this;
  readonly topic: string;
  logLevel: LineLevel | undefined;
  private readonly open = new Map<string, Deferred<RawJson> & { readonly question: Question }>();
  /** Answers that came with the first request. A server without state lets a client send them unasked. */
  private readonly early: Map<string, RawJson | undefined>;
  private asked = 0;
  private stop: (() => void) | undefined;
  /** Set while the client is away. */
  private away: { readonly state: string; readonly timer: Deadline } | undefined;
  private ending: ((reply: Reply) => void) | undefined;

  constructor(
    reply: Reply,
    message: RpcMessage,
    readonly capabilities: JsonObject,
    private readonly rounds: Rounds,
  ) {
    super(reply, message.meta.progressToken);
    this.topic = topicOf(message);
    this.logLevel = logLevelOf(message);
    this.early = new Map(Object.entries(answersIn(message)));
  }

  override whenCancelled(stop: () => void): void {
    super.whenCancelled((this.stop = stop));
  }

  override end(answer: (reply: Reply) => void): void {
    if (this.away) this.ending = answer;
    else answer(this.reply);
  }

  ask(question: Question, closed: AbortSignal): Promise<RawJson> {
    const key =
      question.key === undefined || this.open.has(question.key) ? `hub-${++this.asked}` : question.key;
    const early = this.early.get(key);
    this.early.delete(key);
    if (early && isAnswerTo(question, early)) return Promise.resolve(early);
    const answer = { ...deferred<RawJson>(), question };
    this.open.set(key, answer);
    closed.addEventListener('abort', () => this.open.delete(key));
    // Those of one turn leave together.
    setImmediate(() => this.putQuestions());
    return answer.promise;
  }

  resume(reply: Reply, message: RpcMessage): void {
    this.stopWaiting();
    this.reply = reply;
    this.progressToken = message.meta.progressToken;
    this.logLevel = logLevelOf(message);
    if (this.ending) return this.ending(reply);
    reply.onCancel = this.stop;
    const answers = answersIn(message);
    for (const [key, { question, resolve }] of this.open) {
      const answer = answers[key];
      if (answer && isAnswerTo(question, answer) && this.open.delete(key)) resolve(answer);
    }
    this.putQuestions();
  }

  giveUp(): void {
    this.stopWaiting();
    this.stop?.();
  }

  private stopWaiting(): void {
    this.away?.timer.clear();
    this.rounds.waiting.delete(this.away?.state);
    this.away = undefined;
  }

  private putQuestions(): void {
    if (this.open.size === 0 || this.reply.hasEnded) return;
    if (this.rounds.isFull) {
      const message = 'Too many calls wait for an answer. Try again later, or raise limits.maxMcpSessions.';
      return this.reply.interrupt({ code: REFUSED, message });
    }
    const state = randomUUID();
    // A client that has left cannot be told from one whose user still thinks.
    this.away = { state, timer: new Deadline(() => this.giveUp(), this.rounds.limits.mcpSessionIdleMs) };
    this.rounds.waiting.set(state, this);
    const requests = Array.from(this.open, ([key, { question }]) => {
      return [key, objectOf({ method: question.method, params: question.params })] as const;
    });
    const inputRequests = objectOf(Object.fromEntries(requests));
    this.reply.result(
      objectOf({ ...stamped({}), resultType: 'input_required', inputRequests, requestState: state }),
    );
  }
}

export class Rounds {
  /** By `requestState`, which is good for one round. */
  readonly waiting: Map<unknown, RoundsChannel> = new Map();

  constructor(readonly limits: Limits) {}

  get isFull(): boolean {
    return this.waiting.size >= this.limits.maxMcpSessions;
  }

  /** Undefined if the request goes on with earlier work, and so needs nothing more. */
  channelFor(reply: Reply, message: RpcMessage): Channel | undefined {
    const { params, meta } = message;
    if (params.requestState !== undefined) {
      this.resume(reply, message);
      return undefined;
    }
    const capabilities = askable(meta[CAPABILITIES_KEY]);
    return capabilities || logLevelOf(message)
      ? new RoundsChannel(reply, message, capabilities ?? {}, this)
      : new Channel(reply, meta.progressToken);
  }

  endAll(): void {
    for (const channel of this.waiting.values()) channel.giveUp();
  }

  private resume(reply: Reply, message: RpcMessage): void {
    const channel = this.waiting.get(message.params.requestState);
    if (channel?.topic === topicOf(message)) return channel.resume(reply, message);
    reply.error({
      code: INVALID_PARAMS,
      message:
        'This "requestState" is unknown, used or too old, or the hub has restarted. Send the request again without it.',
    });
  }
}
