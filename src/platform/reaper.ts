import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import type { Writable } from 'node:stream';

/** Each input line lists the live process groups. The input ends when the hub does, however it ends. */
const SCRIPT = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -TERM "-$group"; done
sleep 1
for group in $groups; do kill -KILL "-$group"; done`;

/** Android has no /bin. */
const SHELL = existsSync('/bin/sh') ? '/bin/sh' : 'sh';

const watched = new Set<number>();
let reaper: Writable | undefined;

function startReaper(): Writable {
  const child = spawn(SHELL, ['-c', SCRIPT], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: process.env.PATH },
    cwd: '/',
  });
  const gone = (): void => {
    if (reaper === child.stdin) reaper = undefined;
  };
  child.on('error', gone).on('exit', gone).unref();
  return child.stdin.on('error', gone);
}

function tellReaper(): void {
  reaper ??= startReaper();
  reaper.write(`${[...watched].join(' ')}\n`);
  if (watched.size > 0) return;
  reaper.end();
  reaper = undefined;
}

/** Has one small helper end this process tree if the hub is killed. Returns the function that calls it off. */
export function endWithHub(pid: number): () => void {
  watched.add(pid);
  tellReaper();
  return () => {
    if (watched.delete(pid)) tellReaper();
  };
}
