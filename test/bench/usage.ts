// What a process costs, from Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';

/** /proc counts in hundredths of a second, whatever the kernel's own clock. */
const TICK_MS = 10;

/** Empty once the process has gone. */
function read(pid: number, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

function stat(pid: number) {
  const text = read(pid, 'stat');
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
  // User and system time, its own and that of children that have ended.
  return { pid, parent: Number(fields[1]), cpuMs: ticks * TICK_MS };
}

/** These processes and their helpers, so that handing work to a child hides none of it. Not the echo server. */
function withHelpers(pids: number[]) {
  const all = readdirSync('/proc').map(Number).filter(Boolean).map(stat);
  const family = all.filter(({ pid }) => pids.includes(pid));
  for (const member of family) {
    const children = all.filter(({ parent }) => parent === member.pid);
    family.push(...children.filter(({ pid }) => !read(pid, 'cmdline').includes('echo-server-process')));
  }
  return family;
}

export const cpuMs = (pids: number[]) => withHelpers(pids).reduce((sum, member) => sum + member.cpuMs, 0);

export const rssMiB = (pid: number) => Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1] ?? 0) / 1024;

export const rssWithHelpersMiB = (pids: number[]) =>
  withHelpers(pids).reduce((sum, { pid }) => sum + rssMiB(pid), 0);
