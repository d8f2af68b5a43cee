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
