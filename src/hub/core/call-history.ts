import type { Text } from '../../base/json/raw-json.js';
import type { CallRecord } from '../../protocol/messages.js';
import type { Call, CallObserver, Outcome } from './call.js';
import type { Hub } from './hub.js';

/** A record as it is kept. Most are never read, so their texts are not yet decoded. */
interface Entry extends Pick<CallRecord, 'executionId' | 'name' | 'status' | 'durationMs'> {
  /** On the hub's clock. */
  readonly startedAt: number;
  readonly args: Text;
  /** The result, or the message of the error. */
  readonly ending: Text | undefined;
  readonly errorCode: string | number | undefined;
}

const PREVIEW_LENGTH = 2048;

/** One more than a preview takes, to show that there was more. A mere slice would keep the whole alive. */
function startOf(text: Text): Text {
  if (text.length <= PREVIEW_LENGTH) return text;
  const end = PREVIEW_LENGTH + 1;
  return typeof text === 'string' ? Buffer.from(text.slice(0, end)) : Buffer.from(text.subarray(0, end));
}

function preview(start: Text): string {
  return start.length <= PREVIEW_LENGTH ? start.toString() : `${start.toString('utf8', 0, PREVIEW_LENGTH)}…`;
}

function recordOf({ args, ending, errorCode, startedAt, ...fields }: Entry, clockStart: number): CallRecord {
  const text = ending === undefined ? undefined : preview(ending);
  return {
    ...fields,
    startedAt: Math.round(clockStart + startedAt),
    argsPreview: preview(args),
    ...(errorCode === undefined ? { resultPreview: text } : { error: { code: errorCode, message: text! } }),
  };
}

/** The running calls, and a bounded record of the latest that ended. */
export class CallHistory implements CallObserver {
  /** A ring. */
  private readonly entries: Entry[] = [];
  private next = 0;
  private readonly capacity: number;

  constructor(private readonly hub: Hub) {
    this.capacity = hub.limits.recentCalls;
    hub.observe(this);
  }

  ended(call: Call, outcome: Outcome): void {
    this.entries[this.next] = this.entryOf(call, outcome);
    this.next = (this.next + 1) % this.capacity;
  }

  /** Oldest first, the running ones last. */
  list(): CallRecord[] {
    const running = this.hub.pending.list().slice(-this.capacity);
    const clockStart = Date.now() - this.hub.clock.now();
    return [
      ...this.entries.slice(this.next),
      ...this.entries.slice(0, this.next),
      ...running.map((call) => this.entryOf(call, undefined)),
    ].map((entry) => recordOf(entry, clockStart));
  }

  private entryOf(call: Call, outcome: Outcome | undefined): Entry {
    const failure = outcome?.failure;
    const ending = failure ? failure.message : outcome?.result.source;
    return {
      executionId: call.executionId,
      name: call.name,
      status: outcome ? (failure ? 'failed' : 'success') : 'running',
      startedAt: call.startedAt,
      durationMs: call.durationMs ?? this.hub.clock.now() - call.startedAt,
      args: startOf(call.args.source),
      ending: ending && startOf(ending),
      errorCode: failure && (failure.toolCode ?? failure.code),
    };
  }
}
