// Ends a module's process when the hub is gone or memory runs over. It has a thread of its own, since
// the module may be looping.
import { writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { workerData } from 'node:worker_threads';
import { signalGroup } from '../../../../base/platform/process-group.js';
import { LIFELINE_FD, OUT_OF_MEMORY_FD } from '../frames.js';

const CHECK_MEMORY_EVERY_MS = 100;
const maxMemoryBytes = workerData as number;

/** The process leads a group, which holds the programs that the module started. */
function killAll(): void {
  signalGroup(process.pid, 'SIGKILL');
}

new Socket({ fd: LIFELINE_FD, writable: false }).on('error', killAll).on('close', killAll).resume();
setInterval(() => {
  if (process.memoryUsage.rss() <= maxMemoryBytes) return;
  try {
    writeSync(OUT_OF_MEMORY_FD, '!');
  } finally {
    killAll();
  }
}, CHECK_MEMORY_EVERY_MS);
