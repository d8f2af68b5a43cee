// Runs programs other than the checkout's own mcp-hub: npm, git, buildah, nginx, an installed copy.
import { once } from 'node:events';
import type { ChildProcess, SpawnOptions } from 'node:child_process';
import spawn from 'cross-spawn';
import { cleanEnvironment } from '../support/hub.js';
import { eventually } from '../support/wait.js';

export class Program {
  stdout = '';
  stderr = '';
  readonly process: ChildProcess;
  readonly exited: Promise<number | null>;

  constructor([command, ...args]: string[], options: SpawnOptions = {}) {
    this.process = spawn(command!, args, { ...options, env: cleanEnvironment(options.env) });
    this.process.stdout!.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.process.stderr!.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    this.exited = once(this.process, 'close').then(([status]) => status);
  }

  /** Waits for a match in stdout. */
  printed(wanted: RegExp, timeoutMs?: number) {
    const probe = () => {
      const match = wanted.exec(this.stdout);
      if (match || this.process.exitCode === null) return match;
      throw new Error(`It ended without printing ${wanted}:\n${this.stdout}${this.stderr}`);
    };
    return eventually(probe, `the output ${wanted}`, timeoutMs);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.process.kill(signal);
    return this.exited;
  }
}

/** Runs a program to its end, and throws unless it succeeds. */
export async function outputOf(command: string[], options: SpawnOptions = {}): Promise<string> {
  const program = new Program(command, options);
  program.process.stdin!.end();
  const status = await program.exited;
  if (status === 0) return program.stdout.trim();
  throw new Error(`${command.join(' ')} ended with ${status}:\n${program.stdout}${program.stderr}`);
}
