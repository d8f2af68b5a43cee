import { basename } from 'node:path';
import type { RawJson } from '../../../base/json/raw-json.js';
import { readJson } from '../../../base/json/read.js';
import type { Failure } from '../../../protocol/errors.js';
import type { Progress } from '../../../protocol/messages.js';
import type { Caller, Effects, RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import { stateFor } from '../../core/state.js';
import type { Logger } from '../../log/log.js';
import { Child } from './child.js';
import { passLogLine, passQuestion } from './conversation-reports.js';
import { Order, Report, type LoadOrder, type UncaughtError } from './frames.js';
import { SentCalls } from './sent-calls.js';

export interface InstanceOwner {
  readonly hub: Hub;
  readonly logger: Logger;
  /** Finds another process for a call that this one never began. */
  reassign(version: LoadOrder, call: RunningCall): void;
  wentIdle(instance: ModuleInstance): void;
  ended(instance: ModuleInstance): void;
}

/** A process that takes this long to begin a call or answer a ping has a blocked event loop. */
const BLOCKED_MS = 1000;
/** Less is enough when it is blocked inside the very call that has timed out. */
const BLOCKED_IN_TIMED_OUT_CALL_MS = 250;
/** How long a call that has timed out may block the calls that are under way beside it. */
const BLOCKING_OTHERS_MS = 5000;
/** How long new calls wait behind a cancelled one before they get a process of their own. */
const WAIT_BEHIND_CANCELLED_MS = 3000;
const CHECK_EVERY_MS = 125;
/** For `abort` listeners and unawaited writes. */
const CLEAN_UP_MS = 1000;
const RESULT = { keys: ['result', 'state'] };

/** One process of a module: gives it calls, passes on their endings, and decides when it has to go. */
export class ModuleInstance {
  takesCalls = true;
  private readonly child: Child;
  private readonly sent: SentCalls;
  /** Kept back until the process answers a ping. Once sent, a call cannot move to another process. */
  private readonly unsent = new Set<RunningCall>();
  /** Who has called so far. Guests may watch each other's calls, so they count as one. */
  private calledBy: Caller | 'guests' | 'several' | undefined;
  private isLoaded = false;
  private hasBegunAny = false;
  private loadFailure: Failure | undefined;
  /** The call whose `execute` has not yet given the event loop back. */
  private executingId: number | undefined;
  private isPinged = false;
  private silentSince = 0;
  private checkTimer: NodeJS.Timeout | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly owner: InstanceOwner,
    readonly version: LoadOrder,
  ) {
    this.sent = new SentCalls(owner.hub);
    this.child = new Child(version, {
      report: (kind, id, body) => this.onReport(kind, id, body),
      ended: (cause) => this.onExit(cause),
    });
  }

  get isIdle(): boolean {
    return this.sent.awaitedCount === 0 && this.unsent.size === 0;
  }

  start(call: RunningCall): void {
    if (!this.isPinged && !this.sent.hasCancelledWork()) return this.send(call);
    this.unsent.add(call);
    if (!this.isPinged) this.ping();
  }

  /** Fires the call's signal. Returns whether the call was this instance's. */
  abandon(call: RunningCall): boolean {
    if (!this.unsent.delete(call)) {
      const id = this.sent.abandon(call);
      if (id === undefined) return false;
      this.child.send(Order.abort, id);
      this.ping();
      if (id === this.executingId) this.checkIfBlocked();
    }
    this.noteIfIdle();
    return true;
  }

  /** Lets the calls that were sent finish, then ends the process. */
  retire(): void {
    if (!this.takesCalls) return;
    this.takesCalls = false;
    for (const call of this.takeUnsent()) this.owner.reassign(this.version, call);
    if (this.isIdle) this.endWhenUnused();
  }

  /** Ends the process. Cancelled calls that are still at work get `graceMs` to finish. */
  async stop(graceMs: number): Promise<void> {
    this.retire();
    const waitMs = this.sent.hasCancelledWork() ? graceMs : 0;
    const timer = setTimeout(() => this.kill('was stopped with the hub'), waitMs);
    await this.child.gone;
    clearTimeout(timer);
  }

  private kill(cause: string): void {
    this.takesCalls = false;
    this.child.kill(cause);
  }

  private send(call: RunningCall): void {
    const caller = call.caller.role === 'guest' ? 'guests' : call.caller;
    this.calledBy = (this.calledBy ?? caller) === caller ? caller : 'several';
    this.expectReport();
    const id = this.sent.add(call);
    const { context } = call.request;
    const state = stateFor(call);
    if (context || state) {
      const stateField = state ? `,"state":${state.text()}` : '';
      this.child.send(Order.story, id, `{"context":${JSON.stringify(context ?? {})}${stateField}}`);
    }
    this.child.send(Order.call, id, call.args.source);
  }

  private ping(): void {
    this.expectReport();
    this.isPinged = true;
    this.child.send(Order.ping, 0);
  }

  private takeUnsent(): RunningCall[] {
    const calls = [...this.unsent];
    this.unsent.clear();
    return calls;
  }

  private onReport(kind: number, id: number, body: Buffer): void {
    const { hub } = this.owner;
    // Progress is no sign of a free event loop, since an endless loop can report it too.
    if (kind === Report.progress) {
      const call = this.sent.progressed(id);
      return call && hub.progress(call, JSON.parse(body.toString()) as Progress);
    }
    if (kind === Report.question || kind === Report.log) return this.converse(kind, id, body);
    this.silentSince = performance.now();
    this.executingId = kind === Report.began ? id : undefined;
    if (kind === Report.began) {
      this.sent.began(id);
      this.hasBegunAny = true;
    } else if (kind === Report.completed) {
      const call = this.take(id);
      if (call) this.complete(call, body);
    } else if (kind === Report.failed) {
      const call = this.take(id);
      if (call) hub.fail(call, JSON.parse(body.toString()) as Failure);
    } else if (kind === Report.finishedAborted) {
      this.take(id);
    } else if (kind === Report.pong) {
      this.isPinged = false;
      for (const call of this.takeUnsent()) this.send(call);
    } else if (kind === Report.loaded) {
      this.isLoaded = true;
    } else if (kind === Report.unusable) {
      this.loadFailure = JSON.parse(body.toString()) as Failure;
      this.kill('could not be loaded');
    } else if (kind === Report.uncaught) {
      this.onUncaught(id, JSON.parse(body.toString()) as UncaughtError);
    }
  }

  private converse(kind: number, id: number, body: Buffer): void {
    const call = this.sent.begunCall(id);
    if (!call) return;
    const conversation = this.owner.hub.conversation(call);
    if (kind === Report.log) return passLogLine(conversation, body);
    void passQuestion(conversation, body).then(({ source }) => {
      if (this.sent.progressed(id)) this.child.send(Order.answer, id, source);
    });
  }

  private complete(call: RunningCall, body: Buffer): void {
    const { hub } = this.owner;
    const { maxDepth } = hub.limits;
    const reading = readJson(body, RESULT);
    // The body stands for a message's `data`, which is itself one level down.
    if (typeof reading !== 'string' && reading.depth < maxDepth) {
      const answer = reading.value as Effects & { result: RawJson };
      const hasEffects = (answer.state ?? answer.display ?? answer.pin) !== undefined;
      return hub.complete(call, answer.result, hasEffects ? answer : undefined);
    }
    const message = `The result${stateFor(call) ? ' or state' : ''} of "${call.name}" is nested over ${maxDepth} levels deep. Flatten it, or raise limits.maxDepth.`;
    hub.fail(call, { code: 'TOOL_EXECUTION_FAILED', message });
  }

  /** `id` is the call that set up the timer or listener that threw, or 0 if no call did. */
  private onUncaught(id: number, { text, line }: UncaughtError): void {
    const { hub, logger } = this.owner;
    const file = basename(this.version.file);
    const code = 'TOOL_EXECUTION_FAILED';
    const message = `The tool module ${file} threw an error that nothing caught${line ? `, in line ${line}` : ''}. Call again to start it afresh; if this repeats, correct the file.`;
    if (this.takesCalls) logger.warn({ file, code }, message);
    this.retire();
    for (const call of id === 0 ? this.sent.awaited('begun') : []) {
      hub.fail(call, { code, message });
      this.abandon(call);
    }
    const call = this.take(id);
    // One call's timer may have been working on what another caller sent, and the text may quote that.
    const maySeeText = call?.caller.role === 'member' || this.calledBy !== 'several';
    if (call) hub.fail(call, { code, message: maySeeText ? text : message });
  }

  private take(id: number): RunningCall | undefined {
    const call = this.sent.take(id);
    if (call) this.noteIfIdle();
    return call;
  }

  private noteIfIdle(): void {
    if (!this.isIdle) return;
    this.endWhenUnused();
    this.owner.wentIdle(this);
  }

  private endWhenUnused(delayMs = this.takesCalls ? this.version.limits.moduleIdleMs : CLEAN_UP_MS): void {
    if (!this.takesCalls) this.child.endOrders();
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => {
      if (!this.isIdle) return;
      if (this.sent.hasCancelledWork()) this.endWhenUnused(CLEAN_UP_MS);
      else this.kill('was idle');
    }, delayMs);
  }

  private get isReportDue(): boolean {
    return this.isPinged || this.sent.unbegunCount > 0;
  }

  private expectReport(): void {
    if (!this.isReportDue && this.executingId === undefined) this.silentSince = performance.now();
    // After the pipes have been read, or a pause of the hub's own would count as the module's silence.
    this.checkTimer ??= setInterval(() => setImmediate(() => this.checkIfBlocked()), CHECK_EVERY_MS);
  }

  /** A process may block until the calls that it has begun, cancelled or not, have timed out. */
  private checkIfBlocked(): void {
    if (!this.isReportDue) return this.stopChecking();
    if (!this.isLoaded) return;
    const { sent, executingId } = this;
    const isInAbandonedCall = executingId !== undefined && !sent.isAwaited(executingId);
    const silentMs = performance.now() - this.silentSince;
    if (sent.hasCancelledWork()) {
      if (silentMs > WAIT_BEHIND_CANCELLED_MS) this.retire();
      return;
    }
    if (silentMs < (isInAbandonedCall ? BLOCKED_IN_TIMED_OUT_CALL_MS : BLOCKED_MS)) return;
    if (sent.awaitedCount === sent.unbegunCount) this.kill('stopped responding');
    else if (isInAbandonedCall && silentMs > BLOCKING_OTHERS_MS) this.kill('was stuck in another call');
    else if (this.isPinged) this.retire();
  }

  private stopChecking(): void {
    clearInterval(this.checkTimer);
    this.checkTimer = undefined;
  }

  private onExit(cause: string): void {
    const { hub, logger } = this.owner;
    const file = basename(this.version.file);
    const [begun, unbegun] = [this.sent.awaited('begun'), this.sent.awaited('unbegun')];
    this.sent.clear();
    this.takesCalls = this.isPinged = false;
    this.stopChecking();
    clearTimeout(this.idleTimer);
    this.owner.ended(this);

    const failure: Failure = {
      code: 'TOOL_EXECUTION_FAILED',
      message: `The tool module ${file} ${cause}. ${this.loadFailure?.message ?? 'Call again to start it afresh; if this repeats, correct the file.'}`,
    };
    // If it began nothing, the next process may not either, and the calls would move on for ever.
    const [lost, moved] = this.hasBegunAny ? [begun, unbegun] : [unbegun, []];
    if (lost.length > 0) logger.warn({ file, code: failure.code }, failure.message);
    for (const call of lost) hub.fail(call, failure);
    for (const call of [...moved, ...this.takeUnsent()]) this.owner.reassign(this.version, call);
  }
}
