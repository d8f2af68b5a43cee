/** Larger arrays would not be made among the young objects. */
const BALLAST_BYTES = 64 * 1024;
const BYTES_PER_ELEMENT = 8;
/** Kept where the compiler cannot prove it unused. */
const ballast: unknown[][] = [];
let owedBytes = 0;

/**
 * V8 frees a buffer cheaply when it collects young objects, but does that only once those fill their space.
 * Relaying bytes makes hardly any, so dead buffers would pile up and force a full collection every 30 MiB.
 * Twice as many bytes of short-lived ballast keep the cheap collections coming, and save a third of a large call's cost.
 */
export function payloadBuffer(size: number): Buffer {
  for (owedBytes += 2 * size; owedBytes >= BALLAST_BYTES; owedBytes -= BALLAST_BYTES)
    ballast[0] = Array<unknown>(BALLAST_BYTES / BYTES_PER_ELEMENT);
  return Buffer.allocUnsafe(size);
}
