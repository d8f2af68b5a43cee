// Windows ends a killed hub's own children, but not theirs, such as the server behind npx.cmd. This does.
import { execFileSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { LIST_PROCESSES, orphansOf, type Started } from './process-group.js';

let roots: Started[] = [];
for await (const line of createInterface({ input: process.stdin })) roots = JSON.parse(line) as Started[];

if (roots.length > 0) {
  const endedAt = Date.now();
  const processList = execFileSync(
    'powershell',
    ['-NoProfile', '-NonInteractive', '-Command', LIST_PROCESSES],
    {
      encoding: 'utf8',
      windowsHide: true,
    },
  );
  for (const pid of orphansOf(roots, endedAt, processList)) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It has ended by itself, as most do when their input closes.
    }
  }
}
