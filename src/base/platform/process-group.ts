// A detached child leads a process group, which holds whatever it starts. Windows has no groups, and
// would open a console for a detached child.

export const HAS_PROCESS_GROUPS: boolean = process.platform !== 'win32';

/** Signals the group that `pid` leads; on Windows, just that process. False if none of it is left. */
export function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(HAS_PROCESS_GROUPS ? -pid : pid, signal);
  } catch {
    return false;
  }
}
