// The user's choices. They have files of their own, since every tab saves SillyTavern's settings whole.
import { isObject, listOf, recordOf, type JsonObject } from '../../base/json/values.js';
import { randomId } from '../../protocol/hub-client.js';
import { t } from '../i18n/translate.js';
import { context, toast } from './context.js';
import { UserFile, type Change } from './user-files.js';

/** Lists, not a record by name: `__proto__` is a valid tool name. */
export interface Switches {
  on: string[];
  off: string[];
}

export interface Approval {
  readonly name: string;
  readonly source: string;
  readonly revision: string;
}

export interface Settings {
  /** Marks the switches in this user's own chats, as against those that came with an imported chat. */
  installId: string;
  global: Switches;
  /** By the card's file name. Never in the card, which gets shared. */
  characters: Record<string, Switches>;
  /** See tools/chat-switches.ts for the keys. */
  chats: Record<string, Switches>;
  preferences: JsonObject;
}

interface Files {
  settings: UserFile<Settings>;
  approvals: UserFile<{ approvals: Approval[] }>;
}

/** The preference that has tools start off. It is set when the switches have been lost. */
export const TOOLS_START_OFF = 'toolsStartOff';
/** In SillyTavern's own settings. Version 1 kept everything there; this one says only that the files exist. */
const MOVED_TO_FILES = 2;

const namesIn = (list: unknown): string[] => listOf(list).filter((name) => typeof name === 'string');

export const readSwitches = (stored: unknown): Switches => ({
  on: namesIn(recordOf(stored).on),
  off: namesIn(recordOf(stored).off),
});

const readEach = (stored: unknown): Record<string, Switches> =>
  Object.fromEntries(Object.entries(recordOf(stored)).map(([key, value]) => [key, readSwitches(value)]));

const readSettings = (stored: JsonObject): Settings => ({
  installId: typeof stored.installId === 'string' ? stored.installId : '',
  global: readSwitches(stored.global),
  characters: readEach(stored.characters),
  chats: readEach(stored.chats),
  preferences: recordOf(stored.preferences),
});

const readApprovals = (stored: JsonObject): { approvals: Approval[] } => ({
  approvals: listOf(stored.approvals).filter(isObject) as unknown as Approval[],
});

async function createSettings(isDamaged: boolean, approvals: Files['approvals']): Promise<Partial<Settings>> {
  const old = recordOf(context().extensionSettings.mcpHub);
  if (isDamaged || Number(old.version) >= MOVED_TO_FILES) {
    const text = t('Your tool switches were lost, so tools are off. Switch on those you want under MCP Hub.');
    toast('warning', text, { timeOut: 0 });
    // With a new id, the copies in chats switch nothing on either.
    return { installId: randomId(), preferences: { [TOOLS_START_OFF]: true } };
  }
  await approvals.refresh();
  // Version 1 went by its copy of the approvals while they had no file.
  if (approvals.isMissing && listOf(old.approvals).length > 0)
    await approvals.update(() => readApprovals(old));
  return readSettings({ installId: randomId(), ...old });
}

function markAsMoved(): void {
  const { extensionSettings } = context();
  if (Number(recordOf(extensionSettings.mcpHub).version) >= MOVED_TO_FILES) return;
  extensionSettings.mcpHub = { version: MOVED_TO_FILES };
  context().saveSettingsDebounced();
}

function openFiles(): Files {
  const approvals = new UserFile({ name: 'mcp-hub-approvals.json', version: 1, read: readApprovals });
  const settings = new UserFile({
    name: 'mcp-hub-settings.json',
    version: 1,
    read: readSettings,
    create: (isDamaged) => createSettings(isDamaged, approvals),
  });
  settings.changed.listen(() => settings.isKnown && markAsMoved());
  return { settings, approvals };
}

let opened: Files | undefined;
export const files = (): Files => (opened ??= openFiles());

/** Tells the user if it fails. */
export function changeSettings(change: Change<Settings>): void {
  files()
    .settings.update(change)
    .catch(() => toast('error', t('Your change could not be saved. Reload the page and try again.')));
}
