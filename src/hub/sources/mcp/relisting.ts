import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';

const SHORTEST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 30_000;
/** A server that has sent no notice for this long starts afresh. */
const QUIET_MS = 5000;

export function isSameList(first: unknown, second: unknown): boolean {
  try {
    return isDeepStrictEqual(first, second);
  } catch {
    // It is nested too deeply to compare.
    return false;
  }
}

/**
 * Acts on a server's notices that a list has changed: on the first at once, then after pauses that double while
 * nothing changes. Some servers answer each listing with another notice.
 */
export class Relisting {
  private isWanted = false;
  private isRunning = false;
  private pauseMs = SHORTEST_PAUSE_MS;
  private quietSince = 0;

  /** `relist` must not reject. */
  constructor(private readonly relist: () => Promise<void>) {}

  request(): void {
    this.isWanted = true;
    if (!this.isRunning) void this.run();
  }

  /** A listing has differed from the one before. */
  sawChange(): void {
    this.pauseMs = SHORTEST_PAUSE_MS;
  }

  private async run(): Promise<void> {
    this.isRunning = true;
    if (performance.now() - this.quietSince > QUIET_MS) this.pauseMs = SHORTEST_PAUSE_MS;
    while (this.isWanted) {
      this.isWanted = false;
      await this.relist();
      const { pauseMs } = this;
      this.pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
      await delay(pauseMs, undefined, { ref: false });
    }
    this.quietSince = performance.now();
    this.isRunning = false;
  }
}
