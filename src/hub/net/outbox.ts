import { Deadline } from '../../base/deadline.js';
import type { Text } from '../../base/json/raw-json.js';
import type { Role } from '../../protocol/messages.js';
import type { Backlog, OutboxPool } from './outbox-pool.js';

/** Which piece of a message a write is. Only large messages are split. */
export type Part = 'whole' | 'first' | 'middle' | 'last';

/** The sending side of a connection. Writing to a closed one does nothing. */
export interface Wire {
  /** Runs `writeAll` so that its writes leave in as few packets as possible. */
  batch(writeAll: () => void): void;
  /** Always takes the data. False asks for no more until the wire has drained. */
  write(data: Text, part: Part): boolean;
}

/** A stalled reader costs the engine one piece; the rest of a message stays here, shared with other readers. */
const PIECE_BYTES = 256 * 1024;

/** Whoever an outbox sends to. */
export interface Reader {
  readonly role: Role;
  /** While this is set, the reader may read nothing for as long as it likes. */
  readonly isBusy?: boolean;
  /** Must close the connection. It is called in a later turn, so that sending never re-enters the hub. */
  fellBehind(reason: string): void;
}

/** The messages waiting for one reader. They leave together at the end of the event-loop turn. */
export class Outbox implements Backlog {
  unsentBytes = 0;
  private queue: (Text | undefined)[] = [];
  private head = 0;
  /** How much of the message at `head` has been written. */
  private offset = 0;
  private stall: Deadline | undefined;
  private state: 'idle' | 'due' | 'blocked' | 'closed' = 'idle';
  private onEmpty: (() => void) | undefined;

  constructor(
    private readonly pool: OutboxPool,
    private readonly wire: Wire,
    readonly reader: Reader,
  ) {}

  get isBlocked(): boolean {
    return this.state === 'blocked';
  }

  get isClosed(): boolean {
    return this.state === 'closed';
  }

  send(text: Text): void {
    if (this.state === 'closed') return;
    // Bytes can be split, and a backlog of them does not fill the JavaScript heap.
    const needsBytes = typeof text === 'string' && (this.state === 'blocked' || text.length > PIECE_BYTES);
    const message = needsBytes ? Buffer.from(text) : text;
    this.queue.push(message);
    this.unsentBytes += message.length;
    if (this.state === 'idle') this.schedule();
    this.pool.retain(message);
    if (this.unsentBytes > this.pool.limits.maxUnsentBytes) {
      this.overrun('Too much data was waiting for this client. Read faster, or subscribe to less.');
    }
  }

  /** To be called when the wire can take more. */
  drained(): void {
    if (this.state !== 'blocked') return;
    this.unblock();
    this.schedule();
  }

  /** Calls back once the wire has been given everything, or the outbox is closed. */
  whenEmpty(onEmpty: () => void): void {
    if (this.state === 'closed' || this.head === this.queue.length) onEmpty();
    else this.onEmpty = onEmpty;
  }

  flush(): void {
    if (this.state !== 'due') return;
    this.state = 'idle';
    this.wire.batch(this.writeQueued);
    if (this.head === this.queue.length) {
      this.queue = [];
      this.head = 0;
      this.reportEmpty();
    } else if (this.head * 2 > this.queue.length) {
      this.queue = this.queue.slice(this.head);
      this.head = 0;
    }
  }

  overrun(reason: string): void {
    if (this.state === 'closed') return;
    this.discard();
    setImmediate(() => {
      this.reader.fellBehind(reason);
      this.reportEmpty();
    });
  }

  close(): void {
    this.discard();
    this.reportEmpty();
  }

  private discard(): void {
    this.unblock();
    this.state = 'closed';
    for (const message of this.queue) if (message !== undefined) this.pool.release(message);
    this.queue = [];
    this.head = this.unsentBytes = 0;
  }

  private reportEmpty(): void {
    const { onEmpty } = this;
    this.onEmpty = undefined;
    onEmpty?.();
  }

  private schedule(): void {
    this.state = 'due';
    this.pool.flushSoon(this);
  }

  private readonly writeQueued = (): void => {
    while (this.head < this.queue.length) {
      if (!this.writeNext(this.queue[this.head]!)) return this.block();
    }
  };

  private writeNext(message: Text): boolean {
    const start = this.offset;
    const end = Math.min(start + PIECE_BYTES, message.length);
    const isLast = end === message.length;
    this.unsentBytes -= end - start;
    this.offset = isLast ? 0 : end;
    if (isLast) {
      this.queue[this.head++] = undefined;
      this.pool.release(message);
    }
    if (start === 0 && isLast) return this.wire.write(message, 'whole');
    const part: Part = start === 0 ? 'first' : isLast ? 'last' : 'middle';
    return this.wire.write((message as Buffer).subarray(start, end), part);
  }

  private block(): void {
    if (this.state === 'closed') return;
    this.state = 'blocked';
    this.pool.blocked.add(this);
    const { stallTimeoutMs } = this.pool.limits;
    const reason = `This client read nothing, or next to nothing, for ${stallTimeoutMs / 1000} s while data was waiting.`;
    this.stall = new Deadline(
      () => (this.reader.isBusy ? this.block() : this.overrun(reason)),
      stallTimeoutMs,
    );
  }

  private unblock(): void {
    this.stall?.clear();
    this.pool.blocked.delete(this);
  }
}
