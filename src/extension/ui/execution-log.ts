// The running calls and the latest that ended, from the hub's broadcasts. No DOM.
import type { CallRecord, ExecutionStatus, HubMessages, WireError } from '../../protocol/messages.js';

interface Ending {
  /** `unknown`: the connection closed while it ran. */
  readonly status: CallRecord['status'] | 'cancelled' | 'unknown';
  readonly result?: unknown;
  readonly error?: string | undefined;
}

export interface Execution extends Ending {
  /** The same from start to end, and for no other call, which a caller's id need not be. */
  readonly key: number;
  readonly executionId: string;
  readonly name: string;
  /** Milliseconds since 1970. While it runs, by this browser's clock. */
  readonly startedAt: number;
  readonly durationMs?: number;
  /** Of a call that this page did not hear start, this and `result` are the hub's previews, as text. */
  readonly args: unknown;
  readonly progress?: ExecutionStatus;
  /** Of the messages that it holds, in characters. */
  readonly size: number;
}

export const MAX_ENDED = 50;
/** Past this, the oldest go early. The newest always stays. */
export const MAX_ENDED_SIZE = 64 * 2 ** 20;

const failure = ({ code, message }: WireError): Ending =>
  code === 'CANCELLED' ? { status: 'cancelled' } : { status: 'failed', error: message };

export class ExecutionLog {
  private readonly running = new Map<string, Execution>();
  /** Oldest first. */
  private readonly ended: Execution[] = [];
  private endedSize = 0;
  private lastKey = 0;

  /** The running ones, then those that ended; in each, the latest first. */
  list(): Execution[] {
    return [...this.ended, ...this.running.values()].reverse();
  }

  start({ executionId, name, args }: HubMessages['tool_execution_started'], size: number): void {
    const key = ++this.lastKey;
    this.running.set(executionId, {
      key,
      executionId,
      name,
      args,
      size,
      status: 'running',
      startedAt: Date.now(),
    });
  }

  progress(progress: ExecutionStatus): void {
    const execution = this.running.get(progress.executionId);
    if (execution && progress.status === 'running')
      this.running.set(execution.executionId, { ...execution, progress });
  }

  end(executionId: string, ending: Ending, size = 0): void {
    const execution = this.running.get(executionId);
    if (!execution) return;
    this.running.delete(executionId);
    const durationMs = Date.now() - execution.startedAt;
    this.keep({ ...execution, ...ending, durationMs, size: execution.size + size });
  }

  fail(executionId: string, error: WireError, size: number): void {
    this.end(executionId, failure(error), size);
  }

  loseRunning(): void {
    for (const executionId of this.running.keys()) this.end(executionId, { status: 'unknown' });
  }

  clear(): void {
    this.running.clear();
    this.takeEnded();
  }

  /** Takes the hub's own record, in its order. What was heard live stays, since that is whole. */
  merge(records: readonly CallRecord[]): void {
    // An id may be used again. What was heard belongs to its last use, unless that ended otherwise.
    const lastUse = new Map<string, CallRecord>();
    for (const record of records) {
      lastUse.delete(record.executionId);
      lastUse.set(record.executionId, record);
    }
    const before = this.takeEnded();
    const heard = new Map(before.map((execution) => [execution.executionId, execution]));
    for (const execution of before) if (!lastUse.has(execution.executionId)) this.keep(execution);
    for (const [executionId, record] of lastUse) {
      const [known, recorded] = [heard.get(executionId), this.fromRecord(record)];
      if (record.status !== 'running') this.keep(known?.status === recorded.status ? known : recorded);
      else if (!this.running.has(executionId)) this.running.set(executionId, recorded);
    }
  }

  private takeEnded(): Execution[] {
    this.endedSize = 0;
    return this.ended.splice(0);
  }

  private keep(execution: Execution): void {
    this.ended.push(execution);
    this.endedSize += execution.size;
    while (this.ended.length > MAX_ENDED || (this.endedSize > MAX_ENDED_SIZE && this.ended.length > 1)) {
      this.endedSize -= this.ended.shift()!.size;
    }
  }

  private fromRecord({
    executionId,
    name,
    status,
    startedAt,
    durationMs,
    error,
    ...record
  }: CallRecord): Execution {
    return {
      key: ++this.lastKey,
      executionId,
      name,
      args: record.argsPreview,
      size: 0,
      ...(status === 'running' ? { startedAt: Date.now() - durationMs } : { startedAt, durationMs }),
      ...(error ? failure(error) : { status, result: record.resultPreview }),
    };
  }
}
