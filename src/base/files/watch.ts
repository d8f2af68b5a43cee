import { unwatchFile, watchFile, type Stats } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { FSWatcher } from 'chokidar';

/** An editor's save is several events in a row. */
const SETTLE_MS = 100;
/** The hub's first calls come first. A change in the meantime is not lost. */
const START_AFTER_MS = 250;
const FOLDER_POLL_MS = 1000;

export interface FolderWatch {
  readonly folder: string;
  readonly wants: (fileName: string) => boolean;
  /** Also called once when watching has begun, for whatever changed until then. */
  readonly onChange: () => void;
  readonly onError: (error: unknown) => void;
}

/** Watches the files directly in a folder. Resolves to the function that stops it. */
export async function watchFolder({
  folder,
  wants,
  onChange,
  onError,
}: FolderWatch): Promise<() => Promise<void>> {
  await delay(START_AFTER_MS);
  const { watch } = await import('chokidar');
  let settling: NodeJS.Timeout | undefined;
  const changed = (): void => {
    clearTimeout(settling);
    settling = setTimeout(onChange, SETTLE_MS);
  };
  const open = (): FSWatcher =>
    watch(folder, { depth: 0, ignoreInitial: true })
      .on('ready', changed)
      .on('all', (_event, path) => wants(basename(path)) && changed())
      .on('error', onError);
  let watcher = open();

  // A watcher dies with its folder, and a user may delete the folder and make it again.
  const reopenIfReplaced = (now: Stats, before: Stats): void => {
    if (now.ino === before.ino && now.birthtimeMs === before.birthtimeMs) return;
    void watcher.close();
    watcher = open();
  };
  watchFile(folder, { interval: FOLDER_POLL_MS }, reopenIfReplaced);

  return async () => {
    unwatchFile(folder, reopenIfReplaced);
    await watcher.close();
    clearTimeout(settling);
  };
}
