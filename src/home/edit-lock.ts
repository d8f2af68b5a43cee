import { statSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { removeFile, whenReleased } from '../base/files/held.js';

/** A holder renews its lock, so one this old was left by a process that died. */
const STALE_MS = 5000;
const RENEW_MS = 1000;
const RETRY_MS = 10;

function tryToLock(lock: string): boolean {
  try {
    whenReleased(() => writeFileSync(lock, '', { flag: 'wx', mode: 0o600 }));
    return true;
  } catch (error) {
    // Where no lock can be made, no file can be saved, and saving explains why.
    if ((error as NodeJS.ErrnoException).code !== 'EEXIST') return true;
  }
  const madeAt = whenReleased(() => statSync(lock, { throwIfNoEntry: false }))?.mtimeMs;
  if (madeAt !== undefined && Math.abs(Date.now() - madeAt) > STALE_MS) removeFile(lock);
  return false;
}

/** Lets one process at a time read and rewrite a file, so that neither undoes the other's edit. */
export async function withEditLock<Result>(
  path: string,
  edit: () => Result | Promise<Result>,
): Promise<Result> {
  const lock = `${path}.lock`;
  while (!tryToLock(lock)) await delay(RETRY_MS);
  const renewal = setInterval(() => void utimes(lock, new Date(), new Date()).catch(() => {}), RENEW_MS);
  try {
    return await edit();
  } finally {
    clearInterval(renewal);
    removeFile(lock);
  }
}
