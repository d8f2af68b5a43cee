import type { RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';

interface Awaited {
  readonly call: RunningCall;
  /** When it was sent or last reported progress, which is what its timeout counts from. */
  activeAt: number;
}

/** The calls that one process has been sent and has not finished, by the ids that it knows them by. */
export class SentCalls {
  private readonly unbegun = new Map<number, Awaited>();
  private readonly begun = new Map<number, Awaited>();
  private readonly ids = new Map<RunningCall, number>();
  /** Nobody waits for these, but the process may still be at work on them. */
  private readonly abandoned = new Map<number, { readonly timesOutAt: number; hasBegun: boolean }>();
  private lastId = 0;

  constructor(private readonly hub: Hub) {}

  get awaitedCount(): number {
    return this.ids.size;
  }

  get unbegunCount(): number {
    return this.unbegun.size;
  }

  awaited(stage: 'begun' | 'unbegun'): RunningCall[] {
    return Array.from(this[stage].values(), ({ call }) => call);
  }

  isAwaited(id: number): boolean {
    return this.begun.has(id) || this.unbegun.has(id);
  }

  add(call: RunningCall): number {
    this.unbegun.set(++this.lastId, { call, activeAt: this.hub.clock.now() });
    this.ids.set(call, this.lastId);
    return this.lastId;
  }

  began(id: number): void {
    const awaited = this.unbegun.get(id);
    if (this.unbegun.delete(id)) this.begun.set(id, awaited!);
    const abandoned = this.abandoned.get(id);
    if (abandoned) abandoned.hasBegun = true;
  }

  begunCall(id: number): RunningCall | undefined {
    return this.begun.get(id)?.call;
  }

  progressed(id: number): RunningCall | undefined {
    const awaited = this.begun.get(id);
    if (awaited) awaited.activeAt = this.hub.clock.now();
    return awaited?.call;
  }

  /** Forgets a call. Returns it if somebody waits for it. */
  take(id: number): RunningCall | undefined {
    const call = (this.begun.get(id) ?? this.unbegun.get(id))?.call;
    if (call) this.ids.delete(call);
    if (!this.begun.delete(id) && !this.unbegun.delete(id)) this.abandoned.delete(id);
    return call;
  }

  /** Returns the call's id, if it is one of these. */
  abandon(call: RunningCall): number | undefined {
    const id = this.ids.get(call);
    if (id === undefined) return undefined;
    const { pending, limits } = this.hub;
    const hasBegun = this.begun.has(id);
    const { activeAt } = (hasBegun ? this.begun : this.unbegun).get(id)!;
    const timesOutAt = Math.min(activeAt + pending.patienceMs(call), call.startedAt + limits.maxCallMs);
    this.take(id);
    this.abandoned.set(id, { timesOutAt, hasBegun });
    return id;
  }

  /** Whether a cancelled call is still running and has time left. A kill could leave its work half done. */
  hasCancelledWork(): boolean {
    for (const [id, { timesOutAt, hasBegun }] of this.abandoned) {
      if (timesOutAt <= this.hub.clock.now()) this.abandoned.delete(id);
      else if (hasBegun) return true;
    }
    return false;
  }

  clear(): void {
    for (const calls of [this.begun, this.unbegun, this.ids, this.abandoned]) calls.clear();
  }
}
