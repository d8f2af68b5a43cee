import { createHash } from 'node:crypto';
import { messageOf } from '../../../base/errors.js';
import { VERSION } from '../../../base/package.js';
import { readText, writePrivateFile } from '../../../home/private-file.js';
import type { Logger } from '../../log/log.js';
import type { Description } from './frames.js';

interface Entry {
  /** Changes when the file is saved, or packages are installed beside it. */
  readonly stamp: string;
  readonly description: Description;
}

const SAVE_AFTER_MS = 1000;

/** Entries are used unchecked, so only what this version of the hub wrote, whole, may be read back. */
const sealOf = (json: string): string => createHash('sha256').update(VERSION).update(json).digest('hex');

function readEntries(path: string): [string, Entry][] {
  try {
    const [seal, json = ''] = (readText(path) ?? '').split('\n');
    return seal === sealOf(json) ? (JSON.parse(json) as [string, Entry][]) : [];
  } catch {
    return [];
  }
}

/** What each module exported when it was last loaded, so that a start needs no process for it. */
export class DescriptionCache {
  private readonly entries: Map<string, Entry>;
  private saveTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly path: string,
    private readonly logger: Logger,
  ) {
    this.entries = new Map(readEntries(path));
  }

  recall(file: string, stamp: string): Description | undefined {
    const entry = this.entries.get(file);
    return entry?.stamp === stamp ? entry.description : undefined;
  }

  remember(file: string, entry: Entry): void {
    if (JSON.stringify(entry) === JSON.stringify(this.entries.get(file))) return;
    this.entries.set(file, entry);
    this.saveSoon();
  }

  forget(file: string): void {
    if (this.entries.delete(file)) this.saveSoon();
  }

  keepOnly(isKept: (file: string) => boolean): void {
    for (const file of this.entries.keys()) if (!isKept(file)) this.forget(file);
  }

  flush(): void {
    if (!this.saveTimer) return;
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const json = JSON.stringify([...this.entries]);
    try {
      writePrivateFile(this.path, `${sealOf(json)}\n${json}`);
    } catch (error) {
      this.logger.debug(`${messageOf(error)} The next start loads tool modules anew.`);
    }
  }

  private saveSoon(): void {
    this.saveTimer ??= setTimeout(() => this.flush(), SAVE_AFTER_MS);
  }
}
