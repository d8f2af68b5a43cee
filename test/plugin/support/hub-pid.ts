import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Has a hub that is started with `env`, even as a grandchild, write down its and its parent's process ids. */
export function trackHubPid(folder: string) {
  const [script, note] = [join(folder, 'note-pid.mjs'), join(folder, 'pid')];
  writeFileSync(
    script,
    `import { writeFileSync } from 'node:fs';
     if (process.argv[2] === 'start') writeFileSync(${JSON.stringify(note)}, JSON.stringify([process.pid, process.ppid]));`,
  );
  const noted = (): [number, number] => JSON.parse(readFileSync(note, 'utf8'));
  return {
    env: { NODE_OPTIONS: `--import=${pathToFileURL(script).href}` },
    pid: () => noted()[0],
    parentPid: () => noted()[1],
  };
}
