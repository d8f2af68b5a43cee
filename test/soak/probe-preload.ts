// Loaded into the hub under test. For each byte on stdin, it prints what the hub holds after a collection.
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { getHeapCodeStatistics } from 'node:v8';

delete process.env.NODE_OPTIONS;

/** On Linux, `maxRSS` starts from the size of the process that started this one. */
function peakRssKiB() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))![1]);
}

async function report() {
  // Buffers are given back one collection late, and the finalizers that run in between let go of more.
  for (let round = 0; round < 4; round++) {
    await delay(5);
    gc!();
  }
  const { heapUsed, external, rss: rssBytes } = process.memoryUsage();
  const heldBytes = heapUsed + external;
  const code = getHeapCodeStatistics();
  const dataBytes = heldBytes - code.code_and_metadata_size - code.bytecode_and_metadata_size;
  const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;
  const peakRssBytes = peakRssKiB() * 1024;
  console.error(`probe ${JSON.stringify({ heldBytes, dataBytes, rssBytes, peakRssBytes, timers })}`);
}

process.stdin.on('data', () => void report());
