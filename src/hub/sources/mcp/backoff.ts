import type { Limits } from '../../../protocol/limits.js';

const FIRST_DELAY_MS = 250;
/** A server that lasted this long starts afresh. One that crashes sooner keeps backing off. */
const STABLE_AFTER_MS = 10_000;
/** While calls wait, the server is tried at least this often. */
const WANTED_DELAY_MS = 2000;

/** When to try a server again: ever later, up to a cap, and without end. */
export class Backoff {
  /** In milliseconds since 1970. */
  nextTryAt: number | undefined;
  private delayMs = FIRST_DELAY_MS;
  private upSince: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly limits: Limits,
    private readonly retry: () => void,
  ) {}

  succeeded(): void {
    this.upSince = Date.now();
  }

  failed(): void {
    if (this.upSince !== undefined && Date.now() - this.upSince >= STABLE_AFTER_MS) this.reset();
    this.upSince = undefined;
    const delayMs = Math.min(this.delayMs, this.limits.serverRetryMaxMs);
    this.schedule(delayMs);
    this.delayMs = delayMs * 2;
  }

  /** Brings a distant try forward. False if there was none. */
  hurry(): boolean {
    if (this.nextTryAt === undefined || this.nextTryAt <= Date.now() + WANTED_DELAY_MS) return false;
    this.schedule(WANTED_DELAY_MS);
    return true;
  }

  reset(): void {
    clearTimeout(this.timer);
    this.nextTryAt = this.upSince = undefined;
    this.delayMs = FIRST_DELAY_MS;
  }

  private schedule(delayMs: number): void {
    clearTimeout(this.timer);
    this.nextTryAt = Date.now() + delayMs;
    this.timer = setTimeout(() => {
      this.nextTryAt = undefined;
      this.retry();
    }, delayMs);
  }
}
