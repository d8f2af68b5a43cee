import { fork, type ChildProcess } from 'node:child_process';
import type { RawJson } from '../../base/json/raw-json.js';
import { packagePath } from '../../base/package.js';
import type { Tool, ToolSource } from '../core/tool.js';
import type { CheckOrder } from './check-process.js';
import type { Verdict } from './validator.js';

interface Job {
  readonly tool: Tool;
  readonly args: RawJson;
  readonly isWanted: () => boolean;
  readonly resolve: (verdict: Verdict) => void;
}

const IDLE_MS = 30_000;

/** Feeds costly checks to a process of their own. Sources take turns, so that one cannot starve the others. */
export class CheckQueue {
  private readonly waiting = new Map<ToolSource, Set<Job>>();
  private current: Job | undefined;
  private child: ChildProcess | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  check(tool: Tool, args: RawJson, isWanted: () => boolean): Promise<Verdict> {
    return new Promise((resolve) => {
      const jobs = this.waiting.get(tool.source) ?? new Set();
      this.waiting.set(tool.source, jobs.add({ tool, args, isWanted, resolve }));
      if (!this.current) this.runNext();
    });
  }

  stop(): void {
    this.child?.kill();
    this.child = undefined;
  }

  private takeJob(): Job | undefined {
    for (const [source, jobs] of this.waiting) {
      const [job] = jobs;
      jobs.delete(job!);
      this.waiting.delete(source);
      if (jobs.size > 0) this.waiting.set(source, jobs);
      if (job!.isWanted()) return job;
      job!.resolve({ fault: 'cost' });
    }
    return undefined;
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
    this.current?.resolve(verdict);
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
