import type { Run } from './table.js';

const open = new Set<() => Promise<void>>();

/** Runs `work`, then undoes what it started, last first. */
export async function scoped<Result>(
  settings: Omit<Run, 'teardown'>,
  work: (run: Run) => Promise<Result>,
): Promise<Result> {
  const cleanUps: (() => unknown)[] = [];
  const close = async () => {
    while (cleanUps.length > 0) await cleanUps.pop()!();
    open.delete(close);
  };
  open.add(close);
  try {
    return await work({ ...settings, teardown: (cleanUp) => void cleanUps.push(cleanUp) });
  } finally {
    await close();
  }
}

export async function closeAllScopes() {
  for (const close of [...open].reverse()) await close();
}
