/** Tells when a server has been unused for a while. */
export class IdleTimer {
  private idleMs: number | undefined;
  private users = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly onIdle: () => void) {}

  /** Counts from now. Undefined switches it off. */
  set(idleMs: number | undefined): void {
    this.idleMs = idleMs;
    this.restart();
  }

  /** The server is in use until `release` has been called as often. */
  hold(): void {
    this.users++;
    this.restart();
  }

  release(): void {
    this.users--;
    this.restart();
  }

  async holdDuring<Value>(work: () => Promise<Value>): Promise<Value> {
    this.hold();
    try {
      return await work();
    } finally {
      this.release();
    }
  }

  restart(): void {
    clearTimeout(this.timer);
    if (this.users === 0 && this.idleMs !== undefined) this.timer = setTimeout(this.onIdle, this.idleMs);
  }
}
