// The running calls and the latest that ended, from the hub's broadcasts. No DOM.
import type { CallRecord, ExecutionStatus, HubMessages } from '../../protocol/messages.js';

export interface Execution {
  readonly executionId: string;
  readonly name: string;
  /** `unknown`: the connection closed while it ran. */
  status: CallRecord['status'] | 'unknown';
  /** On this browser's clock. */
  readonly startedAt: number;
  durationMs?: number;
  /** Of a call from before this page connected, this and `result` are the hub's previews, as text. */
  readonly args: unknown;
  result?: unknown;
  error?: string | undefined;
  progress?: ExecutionStatus;
  /** Of the messages that it holds, in characters. */
  size: number;
}

export const MAX_ENDED = 50;
/** Past this, the oldest go early. The newest always stays. */
export const MAX_ENDED_SIZE = 64 * 2 ** 20;

export class ExecutionLog {
  private readonly running = new Map<string, Execution>();
  /** Oldest first. */
  private ended: Execution[] = [];
  private endedSize = 0;

  get runningCount(): number {
    return this.running.size;
  }

  /** The running ones, then those that ended; in each, the latest first. */
  list(): Execution[] {
    return [...this.ended, ...this.running.values()].reverse();
  }

  start({ executionId, name, args }: HubMessages['tool_execution_started'], size: number): void {
    this.running.set(executionId, {
      executionId,
      name,
      args,
      size,
      status: 'running',
      startedAt: Date.now(),
    });
  }

  progress(status: ExecutionStatus): void {
    const execution = this.running.get(status.executionId);
    if (execution && status.status === 'running') execution.progress = status;
  }

  /** False for a call that was never seen to start. */
  end(executionId: string, ending: Pick<Execution, 'status' | 'result' | 'error'>, size = 0): boolean {
    const execution = this.running.get(executionId);
    if (!execution) return false;
    this.running.delete(executionId);
    const durationMs = Date.now() - execution.startedAt;
    this.keep(Object.assign(execution, ending, { durationMs, size: execution.size + size }));
    return true;
  }

  loseRunning(): void {
    for (const executionId of this.running.keys()) this.end(executionId, { status: 'unknown' });
  }

  /** Takes the hub's own record, in its order. What was heard live stays, since that is whole. */
  merge(records: readonly CallRecord[]): void {
    const recorded = new Set(records.map(({ executionId }) => executionId));
    const before = this.ended;
    const heard = new Map(
      before
        .filter(({ status }) => status !== 'unknown')
        .map((execution) => [execution.executionId, execution]),
    );
    this.ended = [];
    this.endedSize = 0;
    for (const execution of before) if (!recorded.has(execution.executionId)) this.keep(execution);
    // An id may be used again. What was heard belongs to its last use.
    const lastUse = new Map(records.map((record) => [record.executionId, record]));
    for (const [executionId, record] of lastUse) {
      if (record.status !== 'running') this.keep(heard.get(executionId) ?? fromRecord(record));
      else if (!this.running.has(executionId)) this.running.set(executionId, fromRecord(record));
    }
  }

  private keep(execution: Execution): void {
    this.ended.push(execution);
    this.endedSize += execution.size;
    while (this.ended.length > MAX_ENDED || (this.endedSize > MAX_ENDED_SIZE && this.ended.length > 1)) {
      this.endedSize -= this.ended.shift()!.size;
    }
  }
}

function fromRecord({ executionId, name, status, durationMs, ...record }: CallRecord): Execution {
  return {
    executionId,
    name,
    status,
    startedAt: Date.now() - durationMs,
    ...(status !== 'running' && { durationMs }),
    args: record.argsPreview,
    result: record.resultPreview,
    error: record.error?.message,
    size: 0,
  };
}
