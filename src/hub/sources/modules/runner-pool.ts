import type { RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import type { LoadOrder } from './frames.js';
import { Runner, type RunnerOwner } from './runner.js';

/** Each costs tens of megabytes. */
const MAX_IDLE_RUNNERS = 8;

/** Starts a process for a module's version when a call needs one. */
export class RunnerPool implements RunnerOwner {
  private readonly runners = new Set<Runner>();
  /** The latest runner of each version, the longest idle first. */
  private readonly latest = new Map<LoadOrder, Runner>();
  private readonly outdated = new WeakSet<LoadOrder>();

  constructor(
    readonly hub: Hub,
    readonly logger: Logger,
  ) {}

  start(version: LoadOrder, call: RunningCall): void {
    let runner = this.latest.get(version);
    if (!runner?.takesCalls) {
      runner = new Runner(this, version);
      this.runners.add(runner);
      this.latest.set(version, runner);
    }
    runner.start(call);
  }

  reassign(version: LoadOrder, call: RunningCall): void {
    if (!call.hasEnded) this.start(version, call);
  }

  abandon(call: RunningCall): void {
    for (const runner of this.runners) if (runner.has(call)) return runner.abandon(call);
  }

  /** No new call will come for this version. */
  outdate(version: LoadOrder): void {
    this.outdated.add(version);
    this.latest.get(version)?.retire();
  }

  wentIdle(runner: Runner): void {
    const { version } = runner;
    if (this.outdated.has(version)) return runner.retire();
    if (this.latest.size <= MAX_IDLE_RUNNERS || !runner.takesCalls) return;
    this.latest.delete(version);
    this.latest.set(version, runner);
    const idle = [...this.latest.values()].filter(({ isIdle, takesCalls }) => isIdle && takesCalls);
    for (const spare of idle.slice(0, -MAX_IDLE_RUNNERS)) spare.retire();
  }

  ended(runner: Runner): void {
    this.runners.delete(runner);
    if (this.latest.get(runner.version) === runner) this.latest.delete(runner.version);
  }

  async stop(): Promise<void> {
    await Promise.all(Array.from(this.runners, (runner) => runner.kill('was stopped with the hub')));
  }
}
