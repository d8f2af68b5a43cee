import { readdirSync, realpathSync, statSync, watch, type FSWatcher } from 'node:fs';
import { join } from 'node:path';

/** An editor's save is several events in a row. */
const SETTLE_MS = 100;
const POLL_MS = 1000;

export interface FolderWatch {
  readonly folder: string;
  readonly wants: (fileName: string) => boolean;
  /** Also called once soon after watching has begun, for whatever changed just before. */
  readonly onChange: () => void;
}

function unlessFailing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** Changes whenever the file, or the one that it links to, is saved or replaced. */
export function stampOf(path: string): string {
  const stats = unlessFailing(() => statSync(path));
  return stats ? [stats.ino, stats.mtimeMs, stats.ctimeMs, stats.size].join() : 'none';
}

/**
 * Watches the files directly in a folder, and returns the function that stops it. The system's events are quick, but
 * there are none for a link's target, a replaced folder or many shared drives. So the files are polled as well.
 */
export function watchFolder({ folder, wants, onChange }: FolderWatch): () => void {
  const readStamps = (): string => {
    const names = unlessFailing(() => readdirSync(folder))?.filter(wants);
    return String(names?.map((name) => `${name} ${stampOf(join(folder, name))}`));
  };
  let stamps = '';
  let watcher: FSWatcher | undefined;

  const settling = setTimeout(() => {
    // The folder may be another one by now. By its real path, since a short name on Windows can crash Node.
    watcher?.close();
    watcher = unlessFailing(() => watch(realpathSync.native(folder)))
      ?.on('change', (_event, name) => wants(String(name)) && settling.refresh())
      .on('error', () => {});
    stamps = readStamps();
    onChange();
  }, SETTLE_MS);
  const polling = setInterval(() => readStamps() !== stamps && settling.refresh(), POLL_MS);

  return () => {
    watcher?.close();
    clearInterval(polling);
    clearTimeout(settling);
  };
}
