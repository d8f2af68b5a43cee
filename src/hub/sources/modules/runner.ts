import { basename } from 'node:path';
import type { RawJson } from '../../../base/json/raw-json.js';
import { readJson } from '../../../base/json/read.js';
import type { Failure } from '../../../protocol/errors.js';
import type { Progress } from '../../../protocol/messages.js';
import type { RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import { Child } from './child.js';
import { Order, Report, type LoadOrder } from './frames.js';

export interface RunnerOwner {
  readonly hub: Hub;
  readonly logger: Logger;
  /** Finds another process for a call that this one never began. */
  reassign(version: LoadOrder, call: RunningCall): void;
  wentIdle(runner: Runner): void;
  ended(runner: Runner): void;
}

/** A process that owes a word and is silent this long has a blocked event loop. */
const BLOCKED_MS = 1000;
/** Less is enough when the silence began inside the very call that has been given up. */
const OWN_CALL_BLOCKED_MS = 250;
/** How long a call that was given up may block calls that are under way beside it. */
const HOSTAGE_MS = 5000;
const CHECK_EVERY_MS = 125;
/** For `abort` listeners and unawaited writes. */
const CLEAN_UP_MS = 1000;
const RESULT = { keys: ['result'] };

/** The calls in one process: what each has come to, and when the process has to go. */
export class Runner {
  takesCalls = true;
  private readonly child: Child;
  /** Calls that someone waits for. */
  private readonly unbegun = new Map<number, RunningCall>();
  private readonly begun = new Map<number, RunningCall>();
  private readonly ids = new Map<RunningCall, number>();
  private lastId = 0;
  private isLoaded = false;
  private hasBegunAny = false;
  private loadFailure: Failure | undefined;
  /** The call whose `execute` has not yet given the event loop back. */
  private executingId: number | undefined;
  private owesAbort = false;
  private silentSince = 0;
  private checkTimer: NodeJS.Timeout | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly owner: RunnerOwner,
    readonly version: LoadOrder,
  ) {
    this.child = new Child(version, {
      report: (kind, id, body) => this.hear(kind, id, body),
      ended: (cause) => this.settleRest(cause),
    });
  }

  get isIdle(): boolean {
    return this.ids.size === 0;
  }

  start(call: RunningCall): void {
    this.expectWord();
    this.unbegun.set(++this.lastId, call);
    this.ids.set(call, this.lastId);
    this.child.send(Order.call, this.lastId, call.args.source);
  }

  abandon(call: RunningCall): void {
    const id = this.ids.get(call)!;
    this.expectWord();
    this.owesAbort = true;
    this.child.send(Order.abort, id);
    this.take(id);
    if (id === this.executingId) this.check();
  }

  has(call: RunningCall): boolean {
    return this.ids.has(call);
  }

  /** Lets the running calls finish, then ends the process. */
  retire(): void {
    if (!this.takesCalls) return;
    this.takesCalls = false;
    if (this.isIdle) this.endAfter(CLEAN_UP_MS);
  }

  kill(cause: string): Promise<void> {
    this.takesCalls = false;
    this.child.kill(cause);
    return this.child.gone;
  }

  private hear(kind: number, id: number, body: Buffer): void {
    const { hub, logger } = this.owner;
    // A loop may report progress, and is still a loop.
    if (kind === Report.progress) {
      const call = this.begun.get(id);
      return call && hub.progress(call, JSON.parse(body.toString()) as Progress);
    }
    this.silentSince = performance.now();
    this.executingId = kind === Report.began ? id : undefined;
    if (kind === Report.began) {
      const call = this.unbegun.get(id);
      if (this.unbegun.delete(id)) this.begun.set(id, call!);
      this.hasBegunAny = true;
    } else if (kind === Report.completed) {
      const call = this.take(id);
      if (call) this.complete(call, body);
    } else if (kind === Report.failed) {
      const call = this.take(id);
      if (call) hub.fail(call, JSON.parse(body.toString()) as Failure);
    } else if (kind === Report.responsive) {
      this.owesAbort = false;
    } else if (kind === Report.loaded) {
      this.isLoaded = true;
    } else if (kind === Report.unusable) {
      this.loadFailure = JSON.parse(body.toString()) as Failure;
      void this.kill('could not be loaded');
    } else if (kind === Report.tainted && this.takesCalls) {
      const message = 'A tool module threw an error that nothing caught. It starts afresh on its next call.';
      logger.warn({ file: basename(this.version.file), code: 'TOOL_EXECUTION_FAILED' }, message);
      this.retire();
    }
  }

  private complete(call: RunningCall, body: Buffer): void {
    const { hub } = this.owner;
    const { maxDepth } = hub.limits;
    const reading = readJson(body, RESULT);
    // The body stands for a message's `data`, which is itself one level down.
    if (typeof reading !== 'string' && reading.depth < maxDepth) {
      return hub.complete(call, (reading.value as { result: RawJson }).result);
    }
    const message = `The result of "${call.name}" is nested over ${maxDepth} levels deep. Flatten it, or raise limits.maxDepth.`;
    hub.fail(call, { code: 'TOOL_EXECUTION_FAILED', message });
  }

  private take(id: number): RunningCall | undefined {
    const call = this.begun.get(id) ?? this.unbegun.get(id);
    if (!call) return undefined;
    if (!this.begun.delete(id)) this.unbegun.delete(id);
    this.ids.delete(call);
    if (this.isIdle) {
      this.endAfter(this.takesCalls ? this.version.limits.moduleIdleMs : CLEAN_UP_MS);
      this.owner.wentIdle(this);
    }
    return call;
  }

  private endAfter(delayMs: number): void {
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => this.isIdle && void this.kill('was idle'), delayMs);
  }

  private get owesWord(): boolean {
    return this.owesAbort || this.unbegun.size > 0;
  }

  private expectWord(): void {
    if (!this.owesWord && this.executingId === undefined) this.silentSince = performance.now();
    // After the pipes have been read, or a pause of the hub's own would count as the module's silence.
    this.checkTimer ??= setInterval(() => setImmediate(() => this.check()), CHECK_EVERY_MS);
  }

  /** A process may block for as long as someone waits for a call that it has begun, and no longer. */
  private check(): void {
    if (!this.owesWord) return this.stopChecking();
    if (!this.isLoaded) return;
    const isInAbandonedCall = this.executingId !== undefined && !this.begun.has(this.executingId);
    const silentMs = performance.now() - this.silentSince;
    if (silentMs < (isInAbandonedCall ? OWN_CALL_BLOCKED_MS : BLOCKED_MS)) return;
    if (this.begun.size === 0) void this.kill('stopped responding');
    else if (isInAbandonedCall && silentMs > HOSTAGE_MS) void this.kill('was stuck in another call');
    else if (this.owesAbort) this.retire();
  }

  private stopChecking(): void {
    clearInterval(this.checkTimer);
    this.checkTimer = undefined;
  }

  private settleRest(cause: string): void {
    const { hub, logger } = this.owner;
    const file = basename(this.version.file);
    const [begun, unbegun] = [[...this.begun.values()], [...this.unbegun.values()]];
    for (const calls of [this.begun, this.unbegun, this.ids]) calls.clear();
    this.takesCalls = this.owesAbort = false;
    this.stopChecking();
    clearTimeout(this.idleTimer);
    this.owner.ended(this);

    const failure: Failure = {
      code: 'TOOL_EXECUTION_FAILED',
      message: `The tool module ${file} ${cause}. ${this.loadFailure?.message ?? 'Call again to start it afresh; if this repeats, correct the file.'}`,
    };
    // A process that began nothing may be followed by others like it without end.
    const lost = this.hasBegunAny ? begun : unbegun;
    if (lost.length > 0) logger.warn({ file, code: failure.code }, failure.message);
    for (const call of lost) hub.fail(call, failure);
    if (this.hasBegunAny) for (const call of unbegun) this.owner.reassign(this.version, call);
  }
}
