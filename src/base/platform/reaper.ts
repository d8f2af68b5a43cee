import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import type { Writable } from 'node:stream';
import { packagePath } from '../package.js';
import { childEnvironment } from './environment.js';
import type { Started } from './process-group.js';

/** Each input line lists the live process groups. The input ends when the hub does, however it ends. */
const SCRIPT = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -TERM "-$group"; done
sleep 1
for group in $groups; do kill -KILL "-$group"; done`;

/** Android has no /bin. */
const SHELL = existsSync('/bin/sh') ? '/bin/sh' : 'sh';

const HELPER =
  process.platform === 'win32'
    ? {
        program: process.execPath,
        args: [packagePath('dist/reaper-process.js')],
        line: (roots: Started[]) => JSON.stringify(roots),
      }
    : {
        program: SHELL,
        args: ['-c', SCRIPT],
        line: (roots: Started[]) => roots.map(({ pid }) => pid).join(' '),
      };

const watched = new Set<Started>();
let reaper: Writable | undefined;

function startReaper(): Writable {
  const child = spawn(HELPER.program, HELPER.args, {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: childEnvironment({}),
    cwd: parse(process.execPath).root,
    windowsHide: true,
  });
  const gone = (): void => {
    if (reaper === child.stdin) reaper = undefined;
  };
  child.on('error', gone).on('exit', gone).unref();
  return child.stdin.on('error', gone);
}

function tellReaper(): void {
  reaper ??= startReaper();
  reaper.write(`${HELPER.line([...watched])}\n`);
  if (watched.size > 0) return;
  reaper.end();
  reaper = undefined;
}

/** Has one small helper end this process tree if the hub is killed. Returns a function that cancels this. */
export function endWithHub(root: Started): () => void {
  watched.add(root);
  tellReaper();
  return () => {
    if (watched.delete(root)) tellReaper();
  };
}
