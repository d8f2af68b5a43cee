/** Requests that wait for a reply with their id. */
export class Replies {
  private readonly waiting = new Map<unknown, { resolve(reply: any): void; reject(error: Error): void }>();
  private failure: Error | undefined;

  expect(id: unknown): Promise<any> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  /** A reply that nobody waits for is a second one, or another client's, and fails the run. */
  deliver(id: unknown, reply: unknown) {
    const waiter = this.waiting.get(id);
    if (!waiter) return this.fail(new Error(`Unexpected reply: ${JSON.stringify(reply).slice(0, 300)}`));
    this.waiting.delete(id);
    waiter.resolve(reply);
  }

  fail(error: Error) {
    this.failure ??= error;
    for (const waiter of this.waiting.values()) waiter.reject(error);
    this.waiting.clear();
  }
}
