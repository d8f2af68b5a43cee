import { readFileSync } from 'node:fs';
import type { Limits } from '../../protocol/limits.js';
import { maxFrameBytes, maxUnfinishedBytes } from './engine.js';
import type { SocketData } from './uws-socket.js';

const MiB = 2 ** 20;
const LOOK_EVERY_MS = 50;
/** The process may grow by this much before anything more is done. */
const STEP_BYTES = 16 * MiB;
/** Memory is too rough a measure for a lower bound. */
const MIN_BOUND_BYTES = 128 * MiB;
const LARGE_MESSAGE_BYTES = MiB;

/**
 * Memory that is set aside but not yet filled, which only Linux tells. The library sets a whole frame's room aside
 * at its first bytes, so this shows a burst's size before it has arrived.
 */
function unfilledBytes(rss: number): number {
  try {
    return Number(/VmData:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'latin1'))![1]) * 1024 - rss;
  } catch {
    return 0;
  }
}

function measure(): { readonly all: number; readonly native: number; readonly unfilled: number } {
  const { rss, heapTotal, external } = process.memoryUsage();
  return { all: rss, native: rss - heapTotal - external, unfilled: unfilledBytes(rss) };
}

const isSilent = ({ pingedAt }: SocketData): boolean => pingedAt !== Infinity;

const workOf = ({ handler }: SocketData): number => (handler?.hasWork() ? 1 : 0);

/** Those with nothing to lose first, and then the longest silent. */
const cutOrder = (first: SocketData, second: SocketData): number =>
  workOf(first) - workOf(second) ||
  first.pingedAt - second.pingedAt ||
  second.largestMessageBytes - first.largestMessageBytes;

/**
 * Bounds what uWebSockets.js holds of unfinished messages. It does not tell how much that is, or whose. So this
 * watches the process grow outside JavaScript, and pings: a client in the middle of a frame cannot answer.
 */
export class UnfinishedMessages {
  private readonly senders = new Set<SocketData>();
  private timer: NodeJS.Timeout | undefined;
  private last = { all: 0, native: 0, unfilled: 0 };
  private grownBytes = 0;
  private announcedBytes = 0;

  constructor(private readonly limits: Limits) {}

  add(sender: SocketData): void {
    this.senders.add(sender);
    if (this.timer || !this.couldPassBound(this.senders.size)) return;
    this.last = measure();
    this.grownBytes = this.announcedBytes = 0;
    this.timer = setInterval(() => this.look(), LOOK_EVERY_MS).unref();
  }

  delete(sender: SocketData): void {
    this.senders.delete(sender);
    if (this.couldPassBound(this.senders.size)) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }

  private get boundBytes(): number {
    return Math.max(maxUnfinishedBytes(this.limits), MIN_BOUND_BYTES);
  }

  private couldPassBound(senders: number): boolean {
    return senders * maxFrameBytes(this.limits) > this.boundBytes;
  }

  private look(): void {
    if (Math.abs(process.memoryUsage.rss() - this.last.all) < STEP_BYTES) return;
    const now = measure();
    const [all, native] = [now.all - this.last.all, now.native - this.last.native];
    this.announcedBytes = Math.max(this.announcedBytes + now.unfilled - this.last.unfilled, 0);
    this.last = now;
    // A freed buffer often stays in the process, and then looks like native memory. Only real growth counts.
    const growth = native > 0 ? Math.max(Math.min(all, native), 0) : native;
    this.grownBytes = Math.max(this.grownBytes + growth, 0);
    if (growth <= 0 || this.grownBytes < STEP_BYTES) return;
    for (const { handler, wire } of this.toCut(growth)) {
      handler?.crowdedOut();
      wire.cut();
    }
    const pingedAt = performance.now();
    for (const sender of this.senders) {
      sender.pingedAt = Math.min(sender.pingedAt, pingedAt);
      sender.wire.ping();
    }
  }

  private toCut(lastGrowth: number): SocketData[] {
    const { boundBytes, limits } = this;
    const newestFirst = [...this.senders].reverse();
    const members = newestFirst.filter(({ handler }) => handler?.role === 'member');
    const guests = newestFirst.filter(({ handler }) => handler?.role !== 'member');
    // The library keeps each connection's buffer at the size of its largest message.
    const heldBytes = members.reduce((rest, member) => rest - member.largestMessageBytes, this.grownBytes);
    // One turn of the event loop can read megabytes from each socket, so waiting for the bound would be too late.
    if (heldBytes + Math.max(3 * lastGrowth, this.announcedBytes) <= boundBytes) return [];

    const likely = guests.filter(
      (guest) => isSilent(guest) || guest.largestMessageBytes >= LARGE_MESSAGE_BYTES,
    );
    // Short of the bound they may all be about to finish, so more of them stay.
    const fitting = Math.floor(((heldBytes > boundBytes ? 1 : 3) * boundBytes) / maxFrameBytes(limits));
    if (likely.length > fitting) return likely.sort(cutOrder).slice(0, -fitting);
    if (heldBytes <= boundBytes * 1.25) return [];
    // Then it is members, or guests that send a message in fragments and answer pings between them.
    const others = [guests, members.filter(isSilent)].find(({ length }) => length > fitting) ?? [];
    return others.sort(cutOrder).slice(0, Math.ceil(others.length / 2));
  }
}
