import { fork, type ChildProcess } from 'node:child_process';
import type { RawJson } from '../../base/json/raw-json.js';
import { packagePath } from '../../base/package.js';
import type { Tool, ToolSource } from '../core/tool.js';
import type { CheckOrder } from './check-process.js';
import type { Verdict } from './validator.js';

export interface Job {
  readonly tool: Tool;
  readonly args: RawJson;
  onVerdict(verdict: Verdict): void;
}

const IDLE_MS = 30_000;

/** Feeds costly checks to a process of their own. Sources take turns, so that one cannot starve the others. */
export class CheckQueue {
  private readonly waiting = new Map<ToolSource, Set<Job>>();
  private current: Job | undefined;
  private child: ChildProcess | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  add(job: Job): void {
    const { source } = job.tool;
    this.waiting.set(source, (this.waiting.get(source) ?? new Set<Job>()).add(job));
    if (!this.current) this.runNext();
  }

  /** One that has begun runs to its end. */
  remove(job: Job): void {
    const jobs = this.waiting.get(job.tool.source);
    if (jobs?.delete(job) && jobs.size === 0) this.waiting.delete(job.tool.source);
  }

  stop(): void {
    this.child?.kill();
    this.child = undefined;
  }

  private takeJob(): Job | undefined {
    const [turn] = this.waiting;
    if (!turn) return undefined;
    const [source, jobs] = turn;
    const [job] = jobs;
    jobs.delete(job!);
    this.waiting.delete(source);
    if (jobs.size > 0) this.waiting.set(source, jobs);
    return job;
  }

  private runNext(): void {
    clearTimeout(this.idleTimer);
    this.current = this.takeJob();
    if (!this.current) {
      this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref();
      return;
    }
    const order: CheckOrder = {
      schema: this.current.tool.definition.schema.source,
      args: this.current.args.source,
    };
    (this.child ??= this.spawn()).send(order);
  }

  private finish(verdict: Verdict): void {
    this.current?.onVerdict(verdict);
    this.runNext();
  }

  private spawn(): ChildProcess {
    const child = fork(packagePath('dist/check-process.js'), {
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      execArgv: ['--max-old-space-size=1024'],
    });
    const lost = (): void => {
      if (this.child !== child) return;
      this.stop();
      this.finish({ fault: 'cost' });
    };
    return child
      .on('message', ({ verdict }: { verdict: Verdict }) => this.finish(verdict))
      .on('exit', lost)
      .on('error', lost);
  }
}
