// A server's own requests and log lines: whose they are, and the answers back.
import { mapStrings, membersOf, objectOf, stringIn } from '../../../../base/json/members.js';
import type { RawJson } from '../../../../base/json/raw-json.js';
import { INTERNAL_ERROR, isRequestId, METHOD_NOT_FOUND, type RequestId } from '../../../../mcp/rpc.js';
import { HubError } from '../../../../protocol/errors.js';
import { ELICITATION, isLineLevel, QUESTION_KINDS } from '../../../../protocol/questions.js';
import { CannotAsk } from '../../../core/conversation.js';
import { questionOf, type Answerer } from '../answers.js';
import type { Flight } from './follow-ups.js';
import type { RawMessage, Wire } from './wire.js';

/** Most servers never answer a cancelled request, so it cannot count as unanswered for ever. */
const CANCELLED_COUNTS_MS = 5 * 60_000;
const MAX_CANCELLED = 1000;
const RELATED_TASK = 'io.modelcontextprotocol/related-task';
const UNCLEAR =
  'The hub cannot tell whose call this question belongs to: none is running, or another client has one running or has just cancelled one. Call again in a few minutes, or restart this server.';

/** The errand that a message names, or that it names one which has ended. */
type Named = Flight | 'ended' | undefined;

export class Callbacks {
  private readonly open = new Map<unknown, AbortController>();
  /** By request id, oldest first. The reference is weak so that a client that has left can be freed. */
  private readonly cancelled = new Map<
    number,
    { readonly client: WeakRef<object>; readonly until: number }
  >();
  /** Until then, there were too many cancelled requests to keep. */
  private unclearUntil = 0;

  constructor(
    private readonly server: Answerer,
    private readonly wire: Wire,
    private readonly flights: () => Flight[],
  ) {}

  noteCancelled(id: number, client: object): void {
    this.cancelled.set(id, { client: new WeakRef(client), until: performance.now() + CANCELLED_COUNTS_MS });
    if (this.cancelled.size <= MAX_CANCELLED) return;
    const [oldest, { until }] = this.cancelled.entries().next().value!;
    this.unclearUntil = until;
    this.cancelled.delete(oldest);
  }

  noteAnswered(id: number): void {
    this.cancelled.delete(id);
  }

  /** False if the message is for the SDK. */
  receive({ id, method, params }: RawMessage, depth: number, within: Named): boolean {
    const isTooDeep = depth > this.server.hub.limits.maxDepth;
    if (method === 'notifications/message') {
      if (!isTooDeep) this.log(params, within);
      return true;
    }
    if (method === 'notifications/cancelled') {
      const withdrawal = isTooDeep ? undefined : this.open.get(membersOf(params).requestId?.parse());
      withdrawal?.abort();
      return withdrawal !== undefined;
    }
    if (!isRequestId(id) || !QUESTION_KINDS.has(method as string) || isTooDeep) return false;
    void this.answer(id, method as string, params, within);
    return true;
  }

  private named(params: RawJson | undefined, within: Named): Named {
    const taskId = stringIn(membersOf(membersOf(membersOf(params)._meta)[RELATED_TASK]).taskId);
    return (taskId !== undefined && this.flights().find((flight) => flight.taskId === taskId)) || within;
  }

  /** The errands that a message may belong to, newest first. None, unless they are all one client's. */
  private candidates(named: Named): Flight[] {
    if (named) return named === 'ended' ? [] : [named];
    const flights = this.flights().reverse();
    const client = flights[0]?.errand.client;
    const now = performance.now();
    const isClear =
      now > this.unclearUntil &&
      flights.every(({ errand }) => errand.client === client) &&
      [...this.cancelled.values()].every((other) => now > other.until || other.client.deref() === client);
    return isClear ? flights : [];
  }

  private log(params: RawJson | undefined, within: Named): void {
    const flight = this.candidates(this.named(params, within)).find(
      ({ errand }) => errand.respondent?.logLevel,
    );
    const { level: given, logger, data } = membersOf(flight && params);
    const level = stringIn(given);
    if (!data || !isLineLevel(level)) return;
    const hide = (text: string): string => this.server.secrets.hide(text);
    const line = { level, logger: hide(stringIn(logger) ?? '') || undefined, data: mapStrings(data, hide) };
    flight!.errand.conversation.log(line);
  }

  private async answer(
    id: RequestId,
    method: string,
    params: RawJson | undefined,
    within: Named,
  ): Promise<void> {
    const withdrawal = new AbortController();
    this.open.set(id, withdrawal);
    let answer: object;
    try {
      answer = { result: await this.ask(method, params, this.named(params, within), withdrawal.signal) };
    } catch (error) {
      const { code, message } = error as HubError;
      answer =
        code === 'CANCELLED' && method === ELICITATION
          ? { result: { action: 'cancel' } }
          : { error: { code: error instanceof CannotAsk ? METHOD_NOT_FOUND : INTERNAL_ERROR, message } };
    }
    this.open.delete(id);
    if (withdrawal.signal.aborted) return;
    this.wire.send(
      objectOf({ jsonrpc: '2.0', id, ...answer })
        .onOneLine()
        .between('', '\n'),
    );
  }

  private ask(
    method: string,
    params: RawJson | undefined,
    named: Named,
    withdrawn: AbortSignal,
  ): Promise<RawJson> {
    // A server that is shared would go on using one caller's roots for all.
    if (method === 'roots/list' && !named) throw new CannotAsk({ roots: {} });
    const question = questionOf(this.server, method, params);
    const conversations = this.candidates(named).map(({ errand }) => errand.conversation);
    if (conversations.length === 0) throw new HubError('SERVER_ERROR', UNCLEAR);
    const able = conversations.filter((conversation) => !conversation.refusal(question));
    const chosen = able.find(({ openQuestions }) => openQuestions === 0) ?? able[0] ?? conversations[0]!;
    const answer = chosen.ask(question, withdrawn);
    // Any of them may be the one that waits for it.
    for (const other of conversations) other.pauseDuring(answer).catch(() => {});
    return answer;
  }
}
