import { Mutex } from '../../base/async.js';
import { Emitter } from '../../base/emitter.js';
import { parseJson, type JsonObject } from '../../base/json/values.js';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { listOf } from '../model/json-value.js';
import { context, toast } from '../sillytavern/context.js';
import { settings, type Approval } from '../sillytavern/settings.js';
import { readUserFile, writeUserFile } from '../sillytavern/user-files.js';

const FILE = 'mcp-hub-approvals.json';

/**
 * The tools that run without asking, each in the one definition that the user allowed. They have a file of their
 * own, since every tab saves SillyTavern's settings whole, and a stale one would bring back what was withdrawn.
 * The settings hold a copy, which counts while there is no file.
 */
export class Approvals {
  readonly changed: Emitter = new Emitter();
  private readonly file = new Mutex();

  constructor() {
    const refresh = (): void => void this.withFile(() => {}).catch(console.error);
    addEventListener('focus', refresh);
    refresh();
  }

  /** As last read. Includes tools that have gone or changed since. */
  list(): readonly Approval[] {
    return settings().approvals;
  }

  /** False too while the file cannot be read. */
  covers(tool: ToolInfo): Promise<boolean> {
    return this.withFile(() =>
      this.list().some(({ name, revision }) => name === tool.name && revision === tool.revision),
    ).catch(() => false);
  }

  /** To allow a whole server, give its tools: one that it adds or changes later asks again. */
  allow(tools: readonly ToolInfo[]): void {
    const added = tools.map(({ name, source, revision }) => ({ name, source, revision }));
    this.replace(added, added);
  }

  withdraw(approvals: readonly Approval[]): void {
    this.replace(approvals, []);
  }

  private replace(removed: readonly Approval[], added: Approval[]): void {
    const names = new Set(removed.map(({ name }) => name));
    this.withFile(async (stored) => {
      const approvals = [...this.list().filter(({ name }) => !names.has(name)), ...added];
      await writeUserFile(FILE, JSON.stringify({ version: 1, ...stored, approvals }));
      this.show(approvals);
      context().saveSettingsDebounced();
    }).catch(() => toast('error', t('Approvals could not be saved. Reload the page and try again.')));
  }

  /** Reads the file, then works on it. One at a time, so that no change undoes another. */
  private withFile<Value>(work: (stored: JsonObject | undefined) => Value | Promise<Value>): Promise<Value> {
    return this.file.run(async () => {
      const text = await readUserFile(FILE);
      const stored = parseJson(text ?? '') as JsonObject | undefined;
      if (text !== undefined) this.show(listOf(stored?.approvals).filter(Boolean) as Approval[]);
      return work(stored);
    });
  }

  private show(approvals: Approval[]): void {
    settings().approvals = approvals;
    this.changed.emit();
  }
}
