import type { TestHub } from '../support/hub.js';
import { eventually } from '../support/wait.js';

export const MiB = 2 ** 20;

const preload = new URL('probe-preload.js', import.meta.url).href;

/** The environment of a hub that has a 512 MiB heap cap and can be probed. */
export const CAPPED = { NODE_OPTIONS: `--max-old-space-size=512 --expose-gc --import=${preload}` };

export interface Reading {
  /** Heap and buffers in use. */
  heldBytes: number;
  /** The same without compiled code, which V8 makes and drops by the megabyte. */
  dataBytes: number;
  rssBytes: number;
  peakRssBytes: number;
  timers: number;
}

export async function probe(hub: TestHub): Promise<Reading> {
  const from = hub.stderr.length;
  hub.process.stdin!.write('?');
  return JSON.parse(await eventually(() => /probe (.*)\n/.exec(hub.stderr.slice(from))?.[1], 'the probe'));
}

/** Reads the log and throws it away: a million lines are too many to keep. */
export function discardLog(hub: TestHub) {
  hub.process.stdout!.removeAllListeners('data').resume();
}
