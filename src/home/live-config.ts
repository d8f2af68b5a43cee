import { Mutex } from '../base/async.js';
import { Emitter } from '../base/emitter.js';
import { messageOf } from '../base/errors.js';
import { HubError } from '../protocol/errors.js';
import { emptyConfigProblem, readConfig } from './config-file.js';
import { withEditLock } from './edit-lock.js';
import type { Home } from './home.js';
import type { Config } from './schema.js';
import { resolveSettings, type Overrides, type Settings } from './settings.js';

/** The running hub's view of `config.json`: the last version that was valid. */
export class LiveConfig {
  /** Listeners get the settings from before the change. */
  readonly changed: Emitter<Settings> = new Emitter();
  file: Config;
  settings: Settings;
  /** Edits that wait for the lock keep their order. */
  private readonly edits = new Mutex();

  constructor(
    readonly home: Home,
    readonly overrides: Overrides,
  ) {
    this.file = readConfig(home.config) ?? {};
    this.settings = resolveSettings(home, this.file, overrides);
  }

  /** Throws, and changes nothing, if the file is broken or empty. */
  reload(): void {
    const file = readConfig(this.home.config);
    if (!file && Object.keys(this.file).length > 0) {
      throw new HubError('INVALID_CONFIG', emptyConfigProblem(this.home.config));
    }
    // Compared as text, since the order of servers matters.
    if (!file || JSON.stringify(file) === JSON.stringify(this.file)) return;
    const before = this.settings;
    this.file = file;
    this.settings = resolveSettings(this.home, file, this.overrides);
    this.changed.emit(before);
  }

  /** Returns the fault instead of throwing it. */
  reloadIfValid(): string | undefined {
    try {
      this.reload();
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  /** Runs an edit of the file and applies it at once. A broken or emptied file is refused, not written over. */
  applyEdit(edit: () => void): Promise<void> {
    return this.edits.run(() =>
      withEditLock(this.home.config, () => {
        this.reload();
        edit();
        this.reload();
      }),
    );
  }
}
