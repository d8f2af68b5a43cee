import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import crossSpawn from 'cross-spawn';
import type { Environment } from './environment.js';
import { HAS_PROCESS_GROUPS, signalGroup } from './process-group.js';
import { endWithHub } from './reaper.js';

const AFTER_END_OF_INPUT_MS = 500;
const AFTER_SIGNAL_MS = 1500;
const POLL_MS = 10;
/** Windows notes a process's start by a clock that may lag this much. */
const CLOCK_TICK_MS = 20;

async function waitWhile(condition: () => boolean, timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (condition() && performance.now() < deadline) await delay(POLL_MS);
}

/** A child and all that it starts, such as the server behind `npx` or `sh -c`. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  private readonly release: (() => void) | undefined;
  private ending: Promise<void> | undefined;

  constructor(program: string, args: readonly string[], options: { env: Environment; cwd: string }) {
    const startedAt = Date.now() - CLOCK_TICK_MS;
    // On Windows a batch file such as npx.cmd needs cmd.exe, which cross-spawn adds. It would do so for the alias
    // of a Store program too, and then report that program's failure as "not found".
    const start = /\.(exe|com)$/i.test(program) ? spawn : crossSpawn;
    const child = start(program, args, { ...options, detached: HAS_PROCESS_GROUPS, windowsHide: true });
    this.child = child as ChildProcessWithoutNullStreams;
    if (child.pid !== undefined) this.release = endWithHub({ pid: child.pid, startedAt });
  }

  /** Closes its input, then sends SIGTERM, then SIGKILL, with a wait after each. */
  end(): Promise<void> {
    const { pid } = this.child;
    return (this.ending ??= pid === undefined ? Promise.resolve() : this.escalate(pid));
  }

  private async escalate(pid: number): Promise<void> {
    const { child } = this;
    const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
    child.stdin.end();
    await waitWhile(isRunning, AFTER_END_OF_INPUT_MS);
    if (!HAS_PROCESS_GROUPS) {
      if (isRunning())
        execFile('taskkill', ['/pid', String(pid), '/T', '/F'], { windowsHide: true }, () => {});
    } else if (signalGroup(pid, 'SIGTERM')) {
      await waitWhile(() => signalGroup(pid, 0), AFTER_SIGNAL_MS);
      signalGroup(pid, 'SIGKILL');
    }
    await waitWhile(isRunning, AFTER_SIGNAL_MS);
    this.release?.();
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  }
}
