import type { Call } from './call.js';

type MayBring = (call: Call) => boolean;

/** Holds calls to unknown tools while a source that may bring those tools is still loading. */
export class Arrivals {
  private readonly expected = new Set<{ mayBring: MayBring }>();
  private readonly waiting = new Set<Call>();

  constructor(private readonly retry: (call: Call) => void) {}

  /** Returns the function to call once the source has offered its tools, or has failed to. */
  expect(mayBring: MayBring): () => void {
    const expectation = { mayBring };
    this.expected.add(expectation);
    return () => {
      if (!this.expected.delete(expectation)) return;
      for (const call of Array.from(this.waiting)) if (this.waiting.delete(call)) this.retry(call);
    };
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
