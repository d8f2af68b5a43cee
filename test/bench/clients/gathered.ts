import type { Writable } from 'node:stream';

/** Makes this turn's writes one system call, which keeps a load generator cheaper than what it loads. */
export function gatherWrites(stream: Writable) {
  if (stream.writableCorked) return;
  stream.cork();
  process.nextTick(() => stream.uncork());
}
