/** Returns a function that runs `work` after `delayMs`, once for all the calls that come in that time. */
export function batched(delayMs: number, work: () => void): () => void {
  let isWaiting = false;
  return () => {
    if (isWaiting) return;
    isWaiting = true;
    setTimeout(() => {
      isWaiting = false;
      work();
    }, delayMs);
  };
}

/** Runs tasks one at a time, in the order given. One that fails does not stop the next. */
export class Mutex {
  private last: Promise<unknown> = Promise.resolve();

  run<Value>(task: () => Value | Promise<Value>): Promise<Value> {
    const done = this.last.then(task);
    this.last = done.catch(() => {});
    return done;
  }
}

export interface Deferred<Value> {
  readonly promise: Promise<Value>;
  readonly resolve: (value: Value) => void;
  readonly reject: (error: unknown) => void;
}

/** `Promise.withResolvers`, which Node 20 and older phones lack. */
export function deferred<Value>(): Deferred<Value> {
  let settlers!: Omit<Deferred<Value>, 'promise'>;
  const promise = new Promise<Value>((resolve, reject) => (settlers = { resolve, reject }));
  return { promise, ...settlers };
}
