const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** Enough to cover the endings that are still on their way to a client. */
const REMEMBERED_IDS = 256;

/** The execution ids that a client has chosen, or might choose next. Many simply count from 1. */
export class OwnIds {
  /** A ring. */
  private readonly ended: string[] = [];
  private next = 0;

  noteEnded(executionId: string): void {
    this.ended[this.next] = executionId;
    this.next = (this.next + 1) % REMEMBERED_IDS;
  }

  hasJustEnded(executionId: string): boolean {
    return this.ended.includes(executionId);
  }

  mayInclude(executionId: string): boolean {
    return !UUID.test(executionId) || this.hasJustEnded(executionId);
  }
}
