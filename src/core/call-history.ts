import type { RawJson } from '../json/raw-json.js';
import type { Call, CallObserver, Outcome } from './call.js';
import type { Hub } from './hub.js';

export interface CallRecord {
  readonly executionId: string;
  readonly name: string;
  readonly status: 'running' | 'success' | 'failed';
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  readonly durationMs: number;
  /** The start of the arguments' JSON text. */
  readonly argsPreview: string;
  readonly resultPreview?: string | undefined;
  readonly error?: { readonly code: string | number; readonly message: string } | undefined;
}

const PREVIEW_LENGTH = 2048;

function preview(text: string | Buffer): string {
  if (text.length <= PREVIEW_LENGTH) return text.toString();
  // A string's slice would keep the whole of it alive, so it takes a detour through bytes.
  const bytes = typeof text === 'string' ? Buffer.from(text.slice(0, PREVIEW_LENGTH)) : text;
  return `${bytes.toString('utf8', 0, PREVIEW_LENGTH)}…`;
}

/** The running calls, and a bounded record of the latest that ended. */
export class CallHistory implements CallObserver {
  /** A ring, with `startedAt` still on the hub's clock. */
  private readonly records: CallRecord[] = [];
  private next = 0;
  private readonly capacity: number;

  constructor(private readonly hub: Hub) {
    this.capacity = hub.limits.recentCalls;
    hub.observe(this);
  }

  ended(call: Call, outcome: Outcome): void {
    this.records[this.next] = this.record(call, outcome);
    this.next = (this.next + 1) % this.capacity;
  }

  /** Oldest first, the running ones last. */
  list(): CallRecord[] {
    const running = this.hub.pending.list().slice(-this.capacity);
    const clockStart = Date.now() - this.hub.clock.now();
    return [
      ...this.records.slice(this.next),
      ...this.records.slice(0, this.next),
      ...running.map((call) => this.record(call, undefined)),
    ].map((record) => ({ ...record, startedAt: Math.round(clockStart + record.startedAt) }));
  }

  private record(call: Call, outcome: Outcome | undefined): CallRecord {
    const failure = outcome?.failure;
    const result: RawJson | undefined = failure ? undefined : outcome?.result;
    return {
      executionId: call.executionId,
      name: call.name,
      status: outcome ? (failure ? 'failed' : 'success') : 'running',
      startedAt: call.startedAt,
      durationMs: call.durationMs ?? this.hub.clock.now() - call.startedAt,
      argsPreview: preview(call.args.source),
      resultPreview: result && preview(result.source),
      error: failure && { code: failure.toolCode ?? failure.code, message: preview(failure.message) },
    };
  }
}
