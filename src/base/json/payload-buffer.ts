/** V8 would not make a larger array among its young objects. */
const BALLAST_BYTES = 64 * 1024;
const BYTES_PER_ELEMENT = 8;
/** Kept where the compiler cannot prove it unused. */
const ballast: unknown[][] = [];
let owedBytes = 0;

/**
 * V8 frees a buffer cheaply when it collects young objects, but does that only once those fill their space.
 * Relaying bytes makes hardly any, so dead buffers would pile up and force a full collection every 30 MiB.
 * Twice as many bytes of short-lived ballast keep the cheap collections coming. Without it, the benchmark's row
 * "64 KiB, 8 in flight" takes a third more CPU.
 */
export function payloadBuffer(size: number): Buffer {
  for (owedBytes += 2 * size; owedBytes >= BALLAST_BYTES; owedBytes -= BALLAST_BYTES)
    ballast[0] = Array<unknown>(BALLAST_BYTES / BYTES_PER_ELEMENT);
  return Buffer.allocUnsafe(size);
}
