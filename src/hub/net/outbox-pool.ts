import type { Text } from '../../base/json/raw-json.js';
import type { Limits } from '../../protocol/limits.js';
import type { Role } from '../../protocol/messages.js';

/** From this size on, a message that waits for several readers is counted once. */
const SHARED_FROM_BYTES = 16 * 1024;
/** About what the heap spends on each waiting message, beyond its text. */
const MESSAGE_OVERHEAD_BYTES = 128;

/** What the pool needs of an outbox. */
export interface Backlog {
  readonly unsentBytes: number;
  readonly reader: { readonly role: Role };
  flush(): void;
  overrun(reason: string): void;
}

/** What all outboxes share: one flush a turn, and one memory budget. */
export class OutboxPool {
  readonly blocked: Set<Backlog> = new Set();
  private due: Backlog[] = [];
  private readonly readersOf = new WeakMap<Buffer, number>();
  private totalBytes = 0;

  constructor(readonly limits: Limits) {}

  flushSoon(outbox: Backlog): void {
    if (this.due.push(outbox) === 1) setImmediate(this.flush);
  }

  retain(message: Text): void {
    this.count(message, 1);
    while (this.totalBytes > this.limits.maxTotalUnsentBytes) {
      if (!this.dropFurthestBehind()) break;
    }
  }

  release(message: Text): void {
    this.count(message, -1);
  }

  private count(message: Text, change: 1 | -1): void {
    if (message.length >= SHARED_FROM_BYTES && typeof message !== 'string') {
      const before = this.readersOf.get(message) ?? 0;
      const after = before + change;
      if (after === 0) this.readersOf.delete(message);
      else this.readersOf.set(message, after);
      if (before > 0 && after > 0) return;
    }
    this.totalBytes += change * (message.length + MESSAGE_OVERHEAD_BYTES);
  }

  /** Among guests if they hold the most together, so that many of them cannot push a member out. */
  private dropFurthestBehind(): boolean {
    const all = [...this.blocked, ...this.due];
    const guests = all.filter(({ reader }) => reader.role === 'guest');
    const bytesOf = (some: Backlog[]): number => some.reduce((sum, each) => sum + each.unsentBytes, 0);
    let furthest: Backlog | undefined;
    for (const outbox of 2 * bytesOf(guests) >= bytesOf(all) ? guests : all) {
      if (outbox.unsentBytes > (furthest?.unsentBytes ?? 0)) furthest = outbox;
    }
    furthest?.overrun('The hub had too much unsent data, and this client was the furthest behind.');
    return furthest !== undefined;
  }

  private readonly flush = (): void => {
    const { due } = this;
    this.due = [];
    for (const outbox of due) outbox.flush();
  };
}
