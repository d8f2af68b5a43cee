// What the extension keeps in SillyTavern's settings. Changed in place, so that unknown fields survive.
import { randomId } from '../../protocol/hub-client.js';
import { context } from './context.js';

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

interface Settings {
  version: number;
  /** Marks the chat tool sets that this user made, as against those that came with an imported chat. */
  installId: string;
  global: Switches;
  /** By the card's file name. Never in the card, which gets shared. */
  characters: Record<string, Switches>;
  /** A copy; see tools/approvals.ts. */
  approvals: Approval[];
}

export function settings(): Settings {
  const stored = (context().extensionSettings.mcpHub ??= {}) as Partial<Settings>;
  stored.version ??= 1;
  stored.installId ??= randomId();
  stored.global ??= { on: [], off: [] };
  stored.characters ??= {};
  stored.approvals ??= [];
  return stored as Settings;
}
