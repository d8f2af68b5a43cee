import type { Call } from './call.js';

interface Expectation {
  readonly mayBring: (call: Call) => boolean;
  onLoaded?: () => void;
}

/** Holds calls to unknown tools while a source that may bring those tools is still loading. */
export class LoadingSources {
  /** While this is set, a list of tools would be incomplete, and should wait for it. */
  listsHeld: Promise<void> | undefined;
  private readonly expected = new Set<Expectation>();
  private readonly waiting = new Set<Call>();

  constructor(private readonly retry: (call: Call) => void) {}

  /** Returns the function to call once the source has offered its tools, or has failed to. */
  expect(mayBring: Expectation['mayBring']): () => void {
    const expectation: Expectation = { mayBring };
    this.expected.add(expectation);
    return () => {
      if (!this.expected.delete(expectation)) return;
      expectation.onLoaded?.();
      for (const call of Array.from(this.waiting)) if (this.waiting.delete(call)) this.retry(call);
    };
  }

  /** Holds lists for the sources that are expected at this moment, and not for later ones. */
  holdLists(atMostMs: number): void {
    const loads = Array.from(
      this.expected,
      (each) => new Promise<void>((resolve) => (each.onLoaded = resolve)),
    );
    const deadline = new Promise((resolve) => setTimeout(resolve, atMostMs));
    this.listsHeld = Promise.race([Promise.all(loads), deadline]).then(() => (this.listsHeld = undefined));
  }

  hold(call: Call): boolean {
    const isExpected = [...this.expected].some(({ mayBring }) => mayBring(call));
    if (isExpected) this.waiting.add(call);
    return isExpected;
  }

  forget(call: Call): void {
    this.waiting.delete(call);
  }
}
