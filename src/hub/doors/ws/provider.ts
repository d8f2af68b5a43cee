import { randomUUID } from 'node:crypto';
import type { RawJson } from '../../../base/json/raw-json.js';
import { HubError, type Failure } from '../../../protocol/errors.js';
import type { Role } from '../../../protocol/messages.js';
import { ELICITATION } from '../../../protocol/questions.js';
import type { Call, RunningCall } from '../../core/call.js';
import { ChurnMap } from '../../core/churn-map.js';
import type { Question } from '../../core/conversation.js';
import type { Hub } from '../../core/hub.js';
import type { Tool, ToolSource } from '../../core/tool.js';
import type { Outbox } from '../../net/outbox.js';
import { encode, encodeCall } from './encode.js';
import { encodeRaw } from './questions.js';

/** What a provider needs of its connection. */
export interface ProviderLink {
  readonly role: Role;
  readonly outbox: Outbox;
  readonly isOpen: boolean;
  probe(): void;
  couldMistake(call: Call): boolean;
}

const MAX_OWED_IDS = 1000;

const GONE: Failure = {
  code: 'PROVIDER_GONE',
  message: 'The program that provides this tool has disconnected. Start it again, then repeat the call.',
};

/** A WebSocket client as the source of the tools that it registered. */
export class Provider implements ToolSource {
  readonly kind: Role;
  readonly origin: string;
  readonly label = 'provider';
  /** By the id that the provider knows, which is the caller's unless `madeIds` has another. */
  private readonly running = new ChurnMap<string, RunningCall>();
  private readonly madeIds = new WeakMap<Call, string>();
  /** Ids of ended calls that the provider may still answer. When there are too many to keep, every id counts. */
  private owedIds: Set<string> | 'any' = new Set();
  /** Its open questions, by both their ids. */
  private readonly questions = new Map<string, AbortController>();

  constructor(
    private readonly hub: Hub,
    readonly link: ProviderLink,
  ) {
    this.kind = this.origin = link.role;
  }

  get isRunningCalls(): boolean {
    return this.running.size > 0;
  }

  refusal(args: RawJson): Failure | undefined {
    if (this.link.outbox.unsentBytes + args.size <= this.hub.limits.maxUnsentBytes / 2) return undefined;
    return {
      code: 'OVERLOADED',
      message: "The tool's provider is not keeping up with its calls. Try again shortly.",
    };
  }

  start(call: RunningCall): void {
    let id = call.executionId;
    // A late answer to an earlier call must not settle this one.
    const isInUse = this.owedIds === 'any' || this.owedIds.has(id) || this.running.get(id);
    if (isInUse || this.link.couldMistake(call)) {
      id = `hub-${randomUUID()}`;
      this.madeIds.set(call, id);
    }
    this.running.set(id, call);
    this.link.outbox.send(encodeCall('execute_tool', id, call));
  }

  abandon(call: RunningCall): void {
    const executionId = this.madeIds.get(call) ?? call.executionId;
    this.running.delete(executionId);
    if (this.owedIds !== 'any' && this.owedIds.add(executionId).size > MAX_OWED_IDS) this.owedIds = 'any';
    this.link.outbox.send(encode('cancel_execution', { executionId }));
  }

  outranked(tool: Tool): void {
    this.hub.tools.withdraw(this, tool.name);
  }

  callFor(id: string): RunningCall | undefined {
    return this.running.get(id);
  }

  /** Each question gets one `input_response`, even if it was refused or closed. */
  async ask(executionId: string, inputId: string | number, question: Question): Promise<void> {
    const call = this.callFor(executionId);
    const key = JSON.stringify([executionId, inputId]);
    const withdrawal = new AbortController();
    let answer: object;
    try {
      if (!call) throw new HubError('CANCELLED', 'This call has ended, so nobody can be asked.');
      this.questions.set(key, withdrawal);
      answer = { result: await this.hub.conversation(call).ask(question, withdrawal.signal) };
    } catch (error) {
      const { code, message } = error as HubError;
      const result = question.method === ELICITATION ? { action: 'cancel' } : undefined;
      answer = { result, error: { code, message } };
    }
    this.questions.delete(key);
    this.link.outbox.send(encodeRaw('input_response', { executionId, inputId, ...answer }));
  }

  withdraw(executionId: string, inputId: string | number): void {
    this.questions.get(JSON.stringify([executionId, inputId]))?.abort();
  }

  /** The call that a final answer belongs to, if anyone still waits for it. */
  takeAnswered(id: string): RunningCall | undefined {
    const call = this.running.get(id);
    if (call) this.running.delete(id);
    else if (this.owedIds !== 'any') this.owedIds.delete(id);
    return call;
  }

  leave(): void {
    this.hub.tools.withdrawAll(this);
    for (const call of this.running.values()) this.hub.fail(call, GONE);
  }
}
