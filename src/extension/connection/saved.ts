// What this browser remembers. Not in SillyTavern's settings, which backups and other pages can read.
import { parseJson } from '../../base/json/values.js';

export const STORAGE_KEY = 'mcp-hub';

export interface Saved {
  readonly version: number;
  /** Absent while the extension finds the hub by itself. */
  readonly address?: string | undefined;
  /** By hub address. A token is never sent to any other. */
  readonly tokens: Readonly<Record<string, string | undefined>>;
}

export function readSaved(): Saved {
  return { version: 1, tokens: {}, ...(parseJson(localStorage.getItem(STORAGE_KEY) ?? '') as object) };
}

export function save(changes: Partial<Saved>): void {
  localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...readSaved(), ...changes }));
}

export function saveToken(address: string, token: string | undefined): void {
  save({ tokens: { ...readSaved().tokens, [address]: token } });
}
