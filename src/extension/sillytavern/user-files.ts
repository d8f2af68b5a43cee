// The files that SillyTavern keeps for its user, which every tab and device shares.
import { Mutex } from '../../base/async.js';
import { Emitter } from '../../base/emitter.js';
import { isObject, parseJson, recordOf, type JsonObject } from '../../base/json/values.js';
import { context } from './context.js';

const urlOf = (name: string): string => `/user/files/${name}`;

function checked(response: Response): Response {
  if (!response.ok) throw new Error(response.statusText);
  return response;
}

/** Undefined if there is no such file. */
async function readText(name: string): Promise<string | undefined> {
  const response = await fetch(urlOf(name), { cache: 'no-store' });
  return response.status === 404 ? undefined : checked(response).text();
}

async function writeText(name: string, text: string): Promise<void> {
  const reader = new FileReader();
  await new Promise((resolve) => {
    reader.onloadend = resolve;
    reader.readAsDataURL(new Blob([text]));
  });
  const body = JSON.stringify({ name, data: (reader.result as string).split(',')[1] });
  checked(await fetch('/api/files/upload', { method: 'POST', headers: context().getRequestHeaders(), body }));
}

/**
 * Clean-Up spares characters' attachments, so this lists the file under a character that cannot exist, where no
 * prompt and no Data Bank sees it. Each tab saves that list whole: call this when the page loads, in every tab.
 */
function keepFromCleanUp(name: string): void {
  const { extensionSettings } = context();
  const kept = ((extensionSettings.character_attachments ??= {})['mcp-hub'] ??= []);
  if (kept.some(({ url }) => url === urlOf(name))) return;
  kept.push({ url: urlOf(name), name });
  context().saveSettingsDebounced();
}

interface Format<Data> {
  /** Letters, digits, `-`, `_` and `.` only. */
  name: string;
  version: number;
  /** It is read only when asked for, not when the page loads or gets the focus. */
  isLarge?: true;
  /** Makes data of whatever the file holds, and of `{}` while there is none. */
  read(stored: JsonObject): Data;
  /** What to write in place of a missing or damaged file. Without this, nothing is written until a change. */
  create?(isDamaged: boolean): Promise<Partial<Data>>;
}

/** Gives the fields to replace. It runs more than once, and must not alter `data`. */
export type Change<Data> = (data: Data) => Partial<Data>;

/**
 * A JSON file of this user. Each change is made to what the file holds at that moment, so unlike SillyTavern's
 * settings, an old tab cannot put old values back. Make one for each file, when the page loads.
 */
export class UserFile<Data extends object> {
  readonly changed: Emitter = new Emitter();
  /** As last read, with this tab's changes that are still being saved. */
  data: Data;
  /** False before the first read, and after one that failed. */
  isKnown = false;
  /** Whether the last read found no file. */
  isMissing = false;
  private stored: JsonObject = {};
  /** Kept beside the file when that is overwritten, for the user to rescue. */
  private damagedText: string | undefined;
  private shown = '';
  private caughtUpWith: string | null = null;
  private readonly unsaved: Change<Data>[] = [];
  private readonly mutex = new Mutex();

  constructor(private readonly format: Format<Data>) {
    this.data = format.read({});
    keepFromCleanUp(format.name);
    if (format.isLarge) return;
    const refresh = (): void => void this.refresh().catch(console.error);
    addEventListener('focus', refresh);
    refresh();
  }

  /** One request, after the changes made so far are saved. */
  refresh(): Promise<void> {
    return this.mutex.run(() => this.load().finally(() => this.show()));
  }

  /** Like `refresh`, but fetches the file only if it has changed, and waits for no change that is being saved. */
  async catchUp(): Promise<void> {
    if (this.isKnown && this.unsaved.length > 0) return;
    const { ok, headers } = await fetch(urlOf(this.format.name), { method: 'HEAD', cache: 'no-store' });
    const tag = ok ? headers.get('etag') : null;
    if (!this.isKnown || tag === null || tag !== this.caughtUpWith) await this.refresh();
    this.caughtUpWith = tag;
  }

  /** `data` has the change at once, and loses it again if this rejects. */
  update(change: Change<Data>): Promise<void> {
    this.unsaved.push(change);
    const saved = this.mutex.run(async () => {
      try {
        await this.load();
        await this.save(change(this.format.read(this.stored)));
      } finally {
        this.unsaved.shift();
        this.show();
      }
    });
    this.show();
    return saved;
  }

  private async load(): Promise<void> {
    try {
      const text = await readText(this.format.name);
      const stored = parseJson(text ?? '');
      this.stored = recordOf(stored);
      this.isMissing = text === undefined;
      this.damagedText = isObject(stored) ? undefined : text;
      if (!isObject(stored) && this.format.create) {
        this.isKnown = false;
        await this.save(await this.format.create(text !== undefined));
      }
      this.isKnown = true;
    } catch (error) {
      this.isKnown = false;
      throw error;
    }
  }

  private async save(fields: Partial<Data>): Promise<void> {
    const { name, version } = this.format;
    if (Number(this.stored.version) > version) throw new Error(`A later version wrote ${name}.`);
    if (this.damagedText) await writeText(`${name}.damaged`, this.damagedText);
    const stored = { ...this.stored, ...fields, version };
    await writeText(name, JSON.stringify(stored));
    this.stored = stored;
  }

  private show(): void {
    const data = this.unsaved.reduce(
      (data, change) => ({ ...data, ...change(data) }),
      this.format.read(this.stored),
    );
    const shown = JSON.stringify([this.isKnown, data]);
    if (shown === this.shown) return;
    this.shown = shown;
    this.data = data;
    this.changed.emit();
  }
}
