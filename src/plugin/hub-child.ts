import { fork, type ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { packagePath } from '../base/package.js';
import { readRecord, say, show } from './console.js';
import type { Placement } from './home.js';

/** Longer than the hub gives running calls (8 s) and then a sign-in's refresh (30 s). A kill could lose the sign-in. */
const STOP_PATIENCE_MS = 45_000;

/** One run of `mcp-hub start`, with its log on SillyTavern's console. */
export class HubChild {
  /** Resolves when the hub listens, and never if it fails first. */
  readonly listening: Promise<void>;
  /** Resolves to why the hub ended. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcess;
  private readonly exited: Promise<string>;

  constructor({ home, env }: Placement) {
    // The hub stops when the IPC channel closes: that works on Windows, and when SillyTavern is killed.
    this.process = fork(packagePath('bin/mcp-hub.js'), ['start', '--home', home.folder], {
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      execArgv: [],
      env,
    });
    this.exited = new Promise((resolve) => {
      this.process.on('error', (error) => resolve(`${error.message}.`));
      this.process.on('exit', (status, signal) => resolve(`It ended with ${signal ?? `status ${status}`}.`));
    });

    // A failed start is tried again and again, so its complaint is held back for the caller to print once.
    let complaint: string[] | undefined = [];
    const errors = createInterface({ input: this.process.stderr! });
    errors.on('line', (line) => (complaint ? complaint.push(line) : show({ msg: line })));
    const errorsRead = new Promise((resolve) => errors.on('close', resolve));
    this.ended = this.exited.then(async (ending) => {
      if (complaint) await errorsRead;
      return complaint?.join('\n') || ending;
    });

    this.listening = new Promise((resolve) => {
      createInterface({ input: this.process.stdout! }).on('line', (line) => {
        const record = readRecord(line);
        show(record);
        if (!record.url || !record.engine) return;
        if (complaint?.length) say(complaint.join('\n'));
        complaint = undefined;
        resolve();
      });
    });
  }

  async stop(): Promise<void> {
    if (this.process.connected) this.process.disconnect();
    const timer = setTimeout(() => this.process.kill('SIGKILL'), STOP_PATIENCE_MS);
    await this.exited;
    clearTimeout(timer);
  }
}
