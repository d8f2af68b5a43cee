// The state of the starter tool `sheet` (config/tools/sheet.js), as its view shows it.
import { isObject, recordOf } from '../../base/json/values.js';

export const SHEET = 'sheet';

export interface SheetEntry {
  readonly name: string;
  /** As the tool reads it after "=". */
  readonly text: string;
  /** From 0 to 1, for a value that has a maximum. */
  readonly share?: number;
}

export interface SheetCharacter {
  readonly name: string;
  readonly entries: readonly SheetEntry[];
}

const fieldsOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);

function readEntry([name, stored]: [string, unknown]): SheetEntry[] {
  if (typeof stored === 'string' || typeof stored === 'number') return [{ name, text: String(stored) }];
  const { value, max, items } = recordOf(stored);
  if (typeof value === 'number' && typeof max === 'number' && max > 0) {
    return [{ name, text: `${value}/${max}`, share: Math.min(Math.max(value / max, 0), 1) }];
  }
  const counted = fieldsOf(items).map(([item, count]) =>
    typeof count === 'number' && count > 1 ? `${count} ${item}` : item,
  );
  return isObject(items) ? [{ name, text: counted.join(', ') }] : [];
}

/** A chat file may come from anyone, so this takes any value. */
export function readSheet(characters: unknown): SheetCharacter[] {
  return fieldsOf(characters).map(([name, entries]) => ({
    name,
    entries: fieldsOf(entries).flatMap(readEntry),
  }));
}
