import { basename } from 'node:path';

/** An editor's save is several events in a row. */
const SETTLE_MS = 100;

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
  const { watch } = await import('chokidar');
  let settling: NodeJS.Timeout | undefined;
  const changed = (): void => {
    clearTimeout(settling);
    settling = setTimeout(onChange, SETTLE_MS);
  };
  const watcher = watch(folder, { depth: 0, ignoreInitial: true })
    .on('ready', changed)
    .on('all', (_event, path) => wants(basename(path)) && changed())
    .on('error', onError);
  return async () => {
    await watcher.close();
    clearTimeout(settling);
  };
}
