import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../base/errors.js';
import { removeFile } from '../../../base/files/held.js';
import type { JsonObject } from '../../../base/json/values.js';
import type { Home } from '../../../home/home.js';
import { readText, writePrivateFile } from '../../../home/private-file.js';
import type { ServerSpec } from '../../../home/servers/entry.js';
import type { Logger } from '../../log/log.js';
import { Secrets, type TextWithGaps } from './secrets.js';

const FORMAT_VERSION = 1;
/** A server with longer lists starts with the hub instead. */
const MAX_LENGTH = 8 * 1024 * 1024;

export type Capability = 'resources' | 'prompts' | 'completions';

/** What a server offered when it last ran. A list is missing until the server has given it. */
export interface ServerLists {
  readonly capabilities: readonly Capability[];
  readonly instructions?: string | undefined;
  readonly tools: readonly JsonObject[];
  readonly prompts?: JsonObject[];
  readonly resources?: JsonObject[];
  readonly resourceTemplates?: JsonObject[];
}

interface Stored {
  readonly version: number;
  readonly checksum: string;
  /** JSON text. A server may repeat a secret in its lists, so each is cut out, and comes back from the entry. */
  readonly lists: TextWithGaps;
}

/** Covers the entry with its variables filled in, so that a changed entry counts the same as a damaged file. */
const checksumOf = (spec: ServerSpec, json: string): string => hash('sha256', JSON.stringify(spec) + json);

const fileOf = (name: string): string => `${hash('sha256', name).slice(0, 32)}.json`;

/** Keeps each server's lists in a file, so that the next hub can offer them without running the server. */
export class RememberedLists {
  private readonly folder: string;

  constructor(
    home: Home,
    private readonly logger: Logger,
  ) {
    this.folder = join(home.folder, 'server-lists');
  }

  /** Undefined unless the file is whole, and was written for exactly this entry. */
  recall(name: string, spec: ServerSpec): ServerLists | undefined {
    return this.tolerating(() => {
      const stored = this.read(name);
      if (stored?.version !== FORMAT_VERSION) return undefined;
      const json = new Secrets(spec.secrets).putBack(stored.lists);
      return stored.checksum === checksumOf(spec, json) ? (JSON.parse(json) as ServerLists) : undefined;
    });
  }

  remember(name: string, spec: ServerSpec, lists: ServerLists): void {
    const isSaved = this.tolerating(() => {
      const json = JSON.stringify(lists);
      if (json.length > MAX_LENGTH) return false;
      const stored: Stored = {
        version: FORMAT_VERSION,
        checksum: checksumOf(spec, json),
        lists: new Secrets(spec.secrets).cutOut(json),
      };
      const text = JSON.stringify(stored);
      const path = join(this.folder, fileOf(name));
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      if (text !== this.tolerating(() => readText(path))) writePrivateFile(path, text);
      return true;
    });
    if (!isSaved) this.forget(name);
  }

  forget(name: string): void {
    this.tolerating(() => removeFile(join(this.folder, fileOf(name))));
  }

  keepOnly(names: readonly string[]): void {
    const kept = new Set(names.map(fileOf));
    this.tolerating(() => {
      for (const file of existsSync(this.folder) ? readdirSync(this.folder) : [])
        if (!kept.has(file)) removeFile(join(this.folder, file));
    });
  }

  private read(name: string): Stored | undefined {
    const text = readText(join(this.folder, fileOf(name)));
    return text === undefined ? undefined : (JSON.parse(text) as Stored);
  }

  /** Without its file, a server just starts with the hub. */
  private tolerating<Value>(work: () => Value): Value | undefined {
    try {
      return work();
    } catch (error) {
      this.logger.debug(`A file in ${this.folder} could not be used: ${messageOf(error)}`);
      return undefined;
    }
  }
}
