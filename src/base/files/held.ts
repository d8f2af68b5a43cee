// On Windows a virus scanner, indexer or sync client opens each new file for a moment. Until it lets go, the file
// can be neither replaced nor deleted. These wait for that.
// oxlint-disable-next-line no-restricted-imports
import { renameSync, unlinkSync } from 'node:fs';

/** The thread sleeps meanwhile, and a file that is protected for good gives the same errors. */
const PATIENCE_MS = 2000;
const RETRY_MS = 20;

export function whenReleased<Result>(useFile: () => Result): Result {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return useFile();
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      const mayBeHeld = process.platform === 'win32' && ['EPERM', 'EACCES', 'EBUSY'].includes(code);
      if (!mayBeHeld || performance.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
    }
  }
}

export function renameFile(from: string, to: string): void {
  whenReleased(() => renameSync(from, to));
}

/** If it exists. Not by `rmSync`, which on Windows, in Node 23 and 24, passes over a path that is not ASCII. */
export function removeFile(path: string): void {
  try {
    whenReleased(() => unlinkSync(path));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
