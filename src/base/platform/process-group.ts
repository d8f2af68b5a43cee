// Finds all that a child has started. A detached child leads a process group, which holds them. Windows has no
// groups, and would open a console for a detached child, but there a process keeps the id of a parent that has gone.

export const HAS_PROCESS_GROUPS: boolean = process.platform !== 'win32';

/** Signals the group that `pid` leads; on Windows, just that process. False if none of it is left. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(HAS_PROCESS_GROUPS ? -pid : pid, signal);
  } catch {
    return false;
  }
}

export interface Started {
  readonly pid: number;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
}

/** Prints "pid parent startedAt" for each process. */
export const LIST_PROCESSES =
  "Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }";

/**
 * The descendants of `roots`, which ended at `endedAt`. Ids are reused, so a process counts
 * as a child only if it started while that parent was alive.
 */
export function orphansOf(roots: readonly Started[], endedAt: number, processList: string): number[] {
  const processes = Array.from(
    processList.matchAll(/^(\d+) (\d+) (\d+)\r?$/gm),
    ([, pid, parent, startedAt]) => ({
      pid: Number(pid),
      parent: Number(parent),
      startedAt: Number(startedAt),
    }),
  );
  const childrenOf = ({ pid, startedAt }: Started): Started[] =>
    processes.filter((child) => child.parent === pid && child.startedAt >= startedAt);
  const found = new Set(roots.flatMap(childrenOf).filter(({ startedAt }) => startedAt <= endedAt));
  for (const orphan of found) for (const child of childrenOf(orphan)) found.add(child);
  return Array.from(found, ({ pid }) => pid);
}
