import { spawn, type ChildProcess } from 'node:child_process';
import { dirname } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { Deadline } from '../../../base/deadline.js';
import { messageOf } from '../../../base/errors.js';
import type { Text } from '../../../base/json/raw-json.js';
import { packagePath } from '../../../base/package.js';
import { HAS_PROCESS_GROUPS, signalGroup } from '../../../base/platform/process-group.js';
import {
  encodeFrame,
  frameReader,
  Order,
  ORDERS_FD,
  OUT_OF_MEMORY_FD,
  Report,
  REPORTS_FD,
  type LoadOrder,
  type OnFrame,
} from './frames.js';

export interface ChildListener {
  report: OnFrame;
  /** Called once, after the last report. `cause` completes "The module …" and holds nothing from a call. */
  ended(cause: string): void;
}

const MiB = 2 ** 20;
/** The status with which V8 gives up on Windows. */
const ABORTED = 134;
/** How long a program that the module started may hold the pipes open after it. */
const PIPES_LINGER_MS = 1000;

function environmentWithoutToken(): NodeJS.ProcessEnv {
  const entries = Object.entries(process.env);
  return Object.fromEntries(entries.filter(([name]) => name.toUpperCase() !== 'MCP_HUB_TOKEN'));
}

/**
 * The operating-system process that runs one version of one module. A worker thread would not do: one
 * large allocation in it ends the whole hub, it can write into the log, and a native call cannot be stopped.
 */
export class Child {
  readonly gone: Promise<void>;
  private process: ChildProcess | undefined;
  private orders: Writable | undefined;
  private killCause: string | undefined;
  private readonly loadTimer: Deadline;

  constructor(
    private readonly order: LoadOrder,
    listener: ChildListener,
  ) {
    const { moduleLoadMs } = order.limits;
    const tooSlow = `took over ${moduleLoadMs / 1000} s to load (limits.moduleLoadMs)`;
    this.loadTimer = new Deadline(() => this.kill(tooSlow), moduleLoadMs);
    this.gone = this.run(listener)
      .catch((error: unknown) => `could not be started (${messageOf(error)})`)
      .then((cause) => {
        this.loadTimer.clear();
        listener.ended(this.killCause ?? cause);
      });
  }

  /** The orders of one turn leave in one write. */
  send(kind: number, callId: number, body?: Text): void {
    const { orders } = this;
    if (!orders) return;
    if (orders.writableCorked === 0) {
      orders.cork();
      setImmediate(() => orders.uncork());
    }
    orders.write(encodeFrame(kind, callId, body));
  }

  /** The process exits by itself once it has nothing left to do. */
  endOrders(): void {
    this.orders?.end();
    this.orders = undefined;
  }

  kill(cause: string): void {
    this.killCause ??= cause;
    this.killGroup();
  }

  /** Also ends the programs that the module started. */
  private killGroup(): void {
    const pid = this.process?.pid;
    if (pid !== undefined) signalGroup(pid, 'SIGKILL');
  }

  private run(listener: ChildListener): Promise<string> {
    const { file, limits } = this.order;
    const memoryMiB = Math.ceil(limits.maxModuleMemoryBytes / MiB);
    return new Promise((resolve, reject) => {
      // A heap limit makes V8 collect garbage well before the watchdog would step in.
      const heapLimit = `--max-old-space-size=${Math.ceil(memoryMiB * 0.75)}`;
      const child = spawn(process.execPath, [heapLimit, packagePath('dist/module-process.js'), file], {
        cwd: dirname(file),
        env: environmentWithoutToken(),
        stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
        // Out of the hub's process group or console, so that Ctrl+C leaves running calls their grace period.
        detached: HAS_PROCESS_GROUPS,
        windowsHide: true,
      }).on('error', reject);
      if (child.pid === undefined) return;

      this.process = child;
      for (const pipe of child.stdio) pipe?.on('error', () => {});
      this.orders = child.stdio[ORDERS_FD] as Writable;
      this.orders.write(encodeFrame(Order.load, 0, JSON.stringify(this.order)));
      const read = frameReader((kind, callId, body) => {
        if (kind === Report.loaded) this.loadTimer.clear();
        listener.report(kind, callId, body);
      });
      (child.stdio[REPORTS_FD] as Readable).on('data', read);
      let isOutOfMemory = false;
      child.stdio.at(OUT_OF_MEMORY_FD)!.on('data', () => (isOutOfMemory = true));

      let lingering: NodeJS.Timeout | undefined;
      child.on('exit', () => {
        this.killGroup();
        this.process = this.orders = undefined;
        lingering = setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), PIPES_LINGER_MS);
      });
      child.on('close', (status, signal) => {
        clearTimeout(lingering);
        const forMemory = isOutOfMemory || signal === 'SIGKILL' || signal === 'SIGABRT' || status === ABORTED;
        const ending = signal ? `was ended by ${signal}` : `exited with status ${status}`;
        const hint = `, which happens when it needs over ${memoryMiB} MiB of memory (limits.maxModuleMemoryBytes)`;
        resolve(forMemory ? ending + hint : ending);
      });
    });
  }
}
