import { Deadline } from '../../base/deadline.js';
import type { RawJson } from '../../base/json/raw-json.js';
import type { Failure } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import type { Progress } from '../../protocol/messages.js';
import {
  Call,
  type Caller,
  type CallObserver,
  type CallRequest,
  type Effects,
  type Outcome,
} from './call.js';
import { Conversation } from './conversation.js';
import { LoadingSources } from './loading-sources.js';
import { PendingTable, systemClock, type Clock } from './pending-table.js';
import { Registry } from './registry.js';
import { outcomeWith, stateRefusal } from './state.js';
import type { Tool } from './tool.js';

/** Says what is wrong with a call's arguments. A costly check answers later. */
export type CheckArguments = (tool: Tool, call: Call) => Failure | undefined | Promise<Failure | undefined>;

const CANCELLED: Failure = { code: 'CANCELLED', message: 'The call was cancelled.' };
const SHUTTING_DOWN: Failure = {
  code: 'SERVER_ERROR',
  message: 'The hub is shutting down. Call again once it has been started.',
};
const HUB_FAULT: Failure = {
  code: 'SERVER_ERROR',
  message: "The hub failed on this call. Try again; if it fails again, report it with the hub's log.",
};

/**
 * The one execution path: every call from every door starts in `call` and ends in `settle`. What a source, caller
 * or observer throws on the way affects that call at most.
 */
export class Hub {
  readonly tools: Registry;
  readonly pending: PendingTable;
  readonly loadingSources: LoadingSources = new LoadingSources((call) => this.admit(call));
  private readonly observers: CallObserver[] = [];
  /** Set while shutting down. */
  private onIdle: (() => void) | undefined;

  constructor(
    readonly limits: Limits,
    readonly checkArguments: CheckArguments,
    readonly clock: Clock = systemClock,
  ) {
    this.tools = new Registry(limits);
    this.pending = new PendingTable(limits, clock, (call, explain) =>
      this.contain(call, () => this.abort(call, { code: 'TIMEOUT', message: explain() })),
    );
  }

  observe(observer: CallObserver): void {
    this.observers.push(observer);
  }

  call(caller: Caller, request: CallRequest): Call {
    const call = new Call(caller, request, this.clock.now());
    const refusal = this.onIdle ? SHUTTING_DOWN : this.pending.add(call);
    if (refusal) this.fail(call, refusal);
    else this.admit(call);
    return call;
  }

  progress(call: Call, progress: Progress): void {
    if (call.hasEnded || !call.wasAccepted()) return;
    if (!call.conversation?.isPaused) this.pending.arm(call);
    this.contain(call, () => call.caller.progressed(call, progress));
    if (!call.hasEnded) this.tellObservers(call, (observer) => observer.progressed?.(call, progress));
  }

  /** Where the call's source sends its questions and log lines. */
  conversation(call: Call): Conversation {
    call.conversation ??= new Conversation(call.request.respondent, (isPaused) =>
      isPaused ? this.pending.suspend(call) : this.pending.arm(call),
    );
    if (call.hasEnded) call.conversation.close();
    return call.conversation;
  }

  complete(call: Call, result: RawJson, effects?: Effects): void {
    const isPlain = !effects && !call.request.state;
    this.settle(call, isPlain ? { failure: undefined, result } : outcomeWith(call, result, effects));
  }

  fail(call: Call, failure: Failure, mcpResult?: RawJson): void {
    this.settle(call, { failure, result: mcpResult });
  }

  cancel(call: Call): void {
    this.abort(call, CANCELLED);
  }

  cancelAllOf(caller: Caller): void {
    while (caller.newestCall) this.cancel(caller.newestCall);
  }

  get isClosing(): boolean {
    return this.onIdle !== undefined;
  }

  /** Refuses new calls, gives running ones the grace period, and fails the rest. */
  async close(): Promise<void> {
    const grace = new Deadline(() => {
      for (const call of this.pending.list()) this.abort(call, SHUTTING_DOWN);
    }, this.limits.shutdownGraceMs);
    await new Promise<void>((resolve) => {
      this.onIdle = resolve;
      if (this.pending.size === 0) resolve();
    });
    grace.clear();
  }

  private admit(call: Call): void {
    this.contain(call, () => this.checkAndStart(call));
  }

  private checkAndStart(call: Call): void {
    const tool = this.tools.get(call.name);
    if (!tool) return this.loadingSources.hold(call) ? this.armOnce(call) : this.fail(call, notFound(call));
    const refusal = accessRefusal(call, tool) ?? (tool.definition.stateful && stateRefusal(call));
    if (refusal) return this.fail(call, refusal);

    const verdict = this.checkArguments(tool, call);
    if (!(verdict instanceof Promise)) return this.start(call, tool, verdict);
    this.armOnce(call);
    verdict
      .then((problem) => {
        if (call.hasEnded) return;
        // The tool may have been changed or removed during the check.
        if (this.tools.get(call.name) === tool) this.start(call, tool, problem);
        else this.admit(call);
      })
      .catch((error: unknown) => this.giveUp(call, error));
  }

  private armOnce(call: Call): void {
    if (call.timer === undefined) this.pending.arm(call);
  }

  private start(call: Call, tool: Tool, argumentProblem: Failure | undefined): void {
    const refusal = argumentProblem ?? tool.source.refusal?.(call.args);
    if (refusal) return this.fail(call, refusal);
    const running = call.accept(tool);
    this.pending.arm(running);
    this.tellObservers(call, (observer) => observer.started?.(running));
    tool.source.start(running);
  }

  /** Ends a call that its source still works on. */
  private abort(call: Call, failure: Failure): void {
    if (call.hasEnded) return;
    this.fail(call, failure);
    if (call.wasAccepted()) this.contain(call, () => call.tool.source.abandon(call));
  }

  private settle(call: Call, outcome: Outcome): void {
    if (call.hasEnded) return;
    call.durationMs = this.clock.now() - call.startedAt;
    this.pending.remove(call);
    if (!call.tool) this.loadingSources.forget(call);
    call.conversation?.close();
    this.contain(call, () => call.caller.ended(call, outcome));
    this.tellObservers(call, (observer) => observer.ended(call, outcome));
    if (this.pending.size === 0) this.onIdle?.();
  }

  private tellObservers(call: Call, tell: (observer: CallObserver) => void): void {
    for (const observer of this.observers) {
      try {
        tell(observer);
      } catch (error) {
        this.report(call, error);
      }
    }
  }

  private contain(call: Call, step: () => void): void {
    try {
      step();
    } catch (error) {
      this.giveUp(call, error);
    }
  }

  private giveUp(call: Call, error: unknown): void {
    this.report(call, error);
    this.abort(call, HUB_FAULT);
  }

  private report(call: Call, error: unknown): void {
    for (const observer of this.observers) observer.faulted?.(call, error);
  }
}

function notFound({ name }: Call): Failure {
  return {
    code: 'TOOL_NOT_FOUND',
    message: `There is no tool named "${name}". List the tools ("mcp-hub tools") to see which exist.`,
  };
}

function accessRefusal({ name, caller, request }: Call, tool: Tool): Failure | undefined {
  if (!tool.isVisibleTo(caller.role)) {
    const message = 'Only members may call this tool. Connect with the token, which "mcp-hub token" prints.';
    return { code: 'UNAUTHORIZED', message };
  }
  if (request.revision !== undefined && request.revision !== tool.revision) {
    const message = `"${name}" has changed since it was listed. List the tools again and use its new revision.`;
    return { code: 'TOOL_NOT_FOUND', message };
  }
  return undefined;
}
