import type { Limits } from '../../protocol/limits.js';
import type { HttpExchange } from './http.js';

export type BodyRefusal = 'too large' | 'no room';

/** Gathers request bodies, within a bound for each and a bound for all that are in progress. */
export class BodyReader {
  private totalBytes = 0;

  constructor(private readonly limits: Limits) {}

  /**
   * The body is valid only during the call. The rest of a refused one is read and dropped, since a client that
   * is cut off while sending never sees the answer. Returns the function that gives up on the body.
   */
  read(exchange: HttpExchange, onBody: (body: Buffer | BodyRefusal) => void): () => void {
    const { maxMessageBytes, maxTotalArgumentBytes } = this.limits;
    let store: Buffer | undefined;
    let size = 0;
    let isDone = false;

    const giveUp = (): void => {
      if (!isDone) this.totalBytes -= size;
      isDone = true;
      store = undefined;
    };
    const finish = (body: Buffer | BodyRefusal): void => {
      giveUp();
      onBody(body);
    };

    if (Number(exchange.head.headers['content-length']) > maxMessageBytes) finish('too large');
    else {
      exchange.read((chunk, isLast) => {
        if (isDone) return;
        if (size + chunk.length > maxMessageBytes) return finish('too large');
        if (isLast && size === 0) return finish(chunk);
        if (this.totalBytes + chunk.length > maxTotalArgumentBytes) return finish('no room');
        store = withRoom(store, size, chunk.length);
        size += chunk.copy(store, size);
        this.totalBytes += chunk.length;
        if (isLast) finish(store.subarray(0, size));
      });
    }
    return giveUp;
  }
}

/** One growing buffer, since a list of chunks would cost far more than its bytes if they came one by one. */
function withRoom(store: Buffer | undefined, used: number, more: number): Buffer {
  if (store && used + more <= store.length) return store;
  const larger = Buffer.allocUnsafe(Math.max(used + more, used * 2));
  store?.copy(larger, 0, 0, used);
  return larger;
}
