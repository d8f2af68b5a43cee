/** A timer that fires later than this shows that the process was not running. */
const PAUSED_FROM_MS = 100;
const MIN_CATCH_UP_MS = 1000;
const MAX_CATCH_UP_MS = 5000;

/**
 * A timer for giving up on another program. After a pause, such as a frozen phone app or Ctrl+Z, Node runs overdue
 * timers before it reads what has arrived meanwhile. This one lets that be read first.
 */
export class Deadline<Subject = void> {
  private readonly dueAt: number;
  private timer: NodeJS.Timeout;

  /** `subject` is passed to `onExpiry`, which spares a closure for each call. */
  constructor(
    private readonly onExpiry: (subject: Subject) => void,
    delayMs: number,
    private readonly subject?: Subject,
  ) {
    this.dueAt = performance.now() + delayMs;
    this.timer = setTimeout(Deadline.catchUp, delayMs, this);
  }

  clear(): void {
    clearTimeout(this.timer);
  }

  private static readonly catchUp = <Subject>(deadline: Deadline<Subject>): void => {
    const lateMs = performance.now() - deadline.dueAt;
    // A large answer takes many reads, and its sender may be waiting to write the rest.
    const catchUpMs = lateMs < PAUSED_FROM_MS ? 1 : Math.min(MIN_CATCH_UP_MS + lateMs, MAX_CATCH_UP_MS);
    deadline.timer = setTimeout(() => deadline.onExpiry(deadline.subject!), catchUpMs);
  };
}
