// Reads the values in a server's entry. No message quotes one, since any of them may be a secret.
import { isObject, recordOf } from '../../base/json/values.js';
import { HubError } from '../../protocol/errors.js';
import { likelyMeant } from '../spelling.js';
import { ENTRY_KEYS, fieldOf, isAutoApproval, isRemark, type Field } from './keys.js';
import { mightRestrictServer } from './unknown-restrictions.js';
import { allowedByBoth } from './wildcards.js';

export const invalid = (problem: string): HubError => new HubError('INVALID_CONFIG', problem);

export function addTo<Key, Item>(map: Map<Key, Item[]>, name: Key, item: Item): void {
  if (map.has(name)) map.get(name)!.push(item);
  else map.set(name, [item]);
}

const isScalar = (value: unknown): value is string | number | boolean =>
  ['string', 'number', 'boolean'].includes(typeof value);

function asBoolean(value: unknown): boolean | undefined {
  const word = isScalar(value) ? String(value).trim().toLowerCase() : '';
  if (['true', 'yes', 'on', '1'].includes(word)) return true;
  return ['false', 'no', 'off', '0'].includes(word) ? false : undefined;
}

/** Works on a faulty entry too, so that one can be switched off. */
export function isDisabled(entry: unknown): boolean {
  return Object.entries(recordOf(entry)).some(
    ([key, value]) =>
      (fieldOf(key) === 'disabled' && asBoolean(value) === true) ||
      (fieldOf(key) === 'enabled' && asBoolean(value) === false),
  );
}

/** Throws for a key without which the server might offer what the user meant to hide. */
function warningsFor(key: string, value: unknown): string[] {
  const isEmptyList = Array.isArray(value) && value.length === 0;
  const mightRestrict = mightRestrictServer(key, value);
  if (isEmptyList && !mightRestrict) return [];
  if (isAutoApproval(key)) return [`"${key}" is ignored: the hub takes no approvals from another client.`];
  if (key.toLowerCase() === 'timeout')
    return [`"${key}" is ignored, since clients differ on its unit. Use "timeoutMs", in milliseconds.`];
  const meant = likelyMeant(key, ENTRY_KEYS);
  if (meant) throw invalid(`"${key}" is not a server's setting. Did you mean "${meant}"?`);
  if (mightRestrict) throw invalid(unreadRestriction(key));
  return [`"${key}" is ignored: the hub has no such setting.`];
}

export const unreadRestriction = (key: string): string =>
  `"${key}" might switch tools off, and the hub cannot read it. Delete it, and say the same with a server's "includeTools", "excludeTools" or "disabled".`;

/** In `"C:\tools\bin"`, JSON reads a tab and a backspace, and sees nothing wrong. */
function holdsMangledPath(value: unknown): boolean {
  if (typeof value === 'string') return /(^|=)[A-Za-z]:\p{Cc}/u.test(value);
  return typeof value === 'object' && value !== null && Object.values(value).some(holdsMangledPath);
}

export const splitNames = (names: readonly unknown[]): string[] =>
  names
    .flatMap((name) => String(name).split(','))
    .map((name) => name.trim())
    .filter(Boolean);

const isUnset = (value: unknown): boolean => value === null || value === undefined;

/** Each method throws `INVALID_CONFIG` for a value of the wrong kind. */
export class Fields {
  readonly warnings: string[] = [];
  private readonly written = new Map<Field, { key: string; value: unknown }[]>();

  constructor(entry: unknown) {
    if (!isObject(entry)) throw invalid('The entry must be an object, such as { "command": "npx" }.');
    for (const [key, value] of Object.entries(entry)) {
      const field = fieldOf(key);
      if (isUnset(value) || (value === '' && field !== 'prefix' && key !== 'tools')) continue;
      if (field && holdsMangledPath(value))
        throw invalid(`In "${key}", a backslash must be written twice, as in "C:\\\\tools".`);
      if (field) addTo(this.written, field, { key, value });
      else if (!isRemark(key)) this.warnings.push(...warningsFor(key, value));
    }
    for (const { key, value } of [...this.all('disabled'), ...this.all('enabled')]) {
      if (asBoolean(value) === undefined) throw invalid(`"${key}" must be true or false.`);
    }
  }

  private all(field: Field): { key: string; value: unknown }[] {
    return this.written.get(field) ?? [];
  }

  value(field: Field): unknown {
    const [first, ...others] = this.all(field);
    const rival = others.find(({ value }) => JSON.stringify(value) !== JSON.stringify(first!.value));
    if (rival) throw invalid(`"${first!.key}" and "${rival.key}" mean the same but differ. Remove one.`);
    return first?.value;
  }

  private wrong(field: Field, expected: string): HubError {
    return invalid(`"${this.all(field)[0]!.key}" must be ${expected}.`);
  }

  text(field: Field): string | undefined {
    const value = this.value(field);
    if (value === undefined || typeof value === 'string') return value?.trim();
    throw this.wrong(field, 'text in double quotes');
  }

  /** A list as it is, or text for the caller to split. */
  words(field: Field): string[] | string | undefined {
    const value = this.value(field);
    if (value === undefined || typeof value === 'string') return value;
    if (Array.isArray(value) && value.every(isScalar)) return value.map(String);
    throw this.wrong(field, 'a list of texts, such as ["-y", "some-package"]');
  }

  /** With several spellings of the key, a tool is on only if each leaves it on. */
  toolNames(field: 'includeTools' | 'excludeTools'): string[] | undefined {
    if (!this.written.has(field)) return undefined;
    const lists = this.all(field).map(({ key, value }) => {
      const names: unknown = typeof value === 'string' ? [value] : value;
      if (Array.isArray(names) && names.every(isScalar)) return splitNames(names);
      throw invalid(`"${key}" must be a list of tool names, such as ["read_file"].`);
    });
    return field === 'includeTools' ? lists.reduce(allowedByBoth) : lists.flat();
  }

  pairs(field: Field): [name: string, value: string][] {
    const value = this.value(field) ?? {};
    const pairs = isObject(value) && Object.entries(value).filter(([, item]) => !isUnset(item));
    if (pairs && pairs.every(([, item]) => isScalar(item)))
      return pairs.map(([name, item]) => [name, String(item)]);
    if (Array.isArray(value) && value.length === 0) return [];
    throw this.wrong(field, 'names with text values, such as { "NAME": "value" }');
  }

  wholeNumber(field: Field, most: number): number | undefined {
    const value = this.value(field);
    if (value === undefined) return undefined;
    const number = typeof value === 'string' || typeof value === 'number' ? Number(value) : NaN;
    // "60.000" is sixty to one reader and sixty thousand to another.
    const hasPoint = typeof value === 'string' && /\.\d{3}/.test(value);
    if (Number.isInteger(number) && number >= 1 && number <= most && !hasPoint) return number;
    throw this.wrong(field, `a whole number from 1 to ${most}`);
  }
}
