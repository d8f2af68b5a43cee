import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** Has a hub that is started with `env`, even as a grandchild, write down its process id. */
export function trackHubPid(folder: string) {
  const [script, note] = [join(folder, 'note-pid.mjs'), join(folder, 'pid')];
  writeFileSync(
    script,
    `import { writeFileSync } from 'node:fs';
     if (process.argv[2] === 'start') writeFileSync(${JSON.stringify(note)}, String(process.pid));`,
  );
  return {
    env: { NODE_OPTIONS: `--import=${pathToFileURL(script).href}` },
    pid: () => Number(readFileSync(note, 'utf8')),
  };
}
