// What the user has entered into a form, checked and turned into MCP's `content`. No DOM.
import type { JsonObject } from '../../base/json/values.js';
import { t } from '../i18n/translate.js';
import type { FormField } from './read.js';

/** What is typed, or the positions of the choices that are picked. */
export type Entry = string | readonly number[];

interface Checked {
  readonly value?: unknown;
  readonly problem?: string | undefined;
}

const NUMBER = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const EMAIL = /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/;
const URI = /^[a-z][a-z\d+.-]*:\S+$/i;
const DATE = /^\d{4}-\d\d-\d\d$/;

/** A browser's field for a date and time has no zone, and means the user's own. */
function asLocalTime(text: string): string {
  const time = new Date(text);
  const shifted = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return Number.isNaN(shifted.getTime()) ? '' : shifted.toISOString().slice(0, 19);
}

export function firstEntry({ kind, format, choices, default: preset }: FormField): Entry {
  if (kind === 'one' || kind === 'many') {
    const picked = [...choices.keys()].filter((at) => [preset].flat().includes(choices[at]!.value));
    return kind === 'one' ? picked.slice(0, 1) : picked;
  }
  const text = typeof preset === 'string' || typeof preset === 'number' ? String(preset) : '';
  return format === 'date-time' ? asLocalTime(text) : text;
}

/** The hub fills in the default of a field that is left out, so one that has a default is always sent. */
export const mayBeLeftOut = (field: FormField): boolean =>
  !field.isRequired && firstEntry(field).length === 0;

/** `Date` takes the 30th of February for a day in March. */
const isDate = (text: string): boolean => DATE.test(text) && new Date(text).toJSON()?.startsWith(text);

function checkNumber({ kind, min, max }: FormField, text: string): Checked {
  const value = NUMBER.test(text) ? Number(text) : NaN;
  if (kind === 'integer' && !Number.isSafeInteger(value))
    return { problem: t('Enter a whole number of up to 15 digits.') };
  if (!Number.isFinite(value)) return { problem: t('Enter a number, such as 2.5.') };
  if (value < min) return { problem: t('Enter {min} or more.', { min }) };
  return value > max ? { problem: t('Enter {max} or less.', { max }) } : { value };
}

function checkText({ format, min, max }: FormField, value: string): Checked {
  if (format === 'email' && !EMAIL.test(value))
    return { problem: t('Enter an email address, such as name@example.com.') };
  if (format === 'uri' && !URI.test(value))
    return { problem: t('Enter a whole address, such as https://example.com.') };
  if (format === 'date' && !isDate(value)) return { problem: t('Enter a date.') };
  if (format === 'date-time') {
    const time = isDate(value.slice(0, 10)) && new Date(value).toJSON();
    return time ? { value: time } : { problem: t('Enter a date and a time.') };
  }
  // JSON Schema counts an emoji once.
  const { length } = Array.from(value);
  if (length < min) return { problem: t('Use at least {min} characters.', { min }) };
  return length > max ? { problem: t('Use at most {max} characters.', { max }) } : { value };
}

function checkPicked({ kind, choices, min, max }: FormField, picked: readonly number[]): Checked {
  const values = choices.filter((_, at) => picked.includes(at)).map(({ value }) => value);
  if (kind === 'one') return values.length === 0 ? { problem: t('Pick one.') } : { value: values[0] };
  if (values.length < min) return { problem: t('Pick at least {min}.', { min }) };
  return values.length > max ? { problem: t('Pick at most {max}.', { max }) } : { value: values };
}

/** A field that is left out has neither a value nor a problem. */
export function checkEntry(field: FormField, entry: Entry): Checked {
  const isEmpty = typeof entry === 'string' ? !entry.trim() : entry.length === 0;
  if (isEmpty && mayBeLeftOut(field)) return {};
  if (typeof entry !== 'string') return checkPicked(field, entry);
  if (isEmpty && field.isRequired) return { problem: t('Fill this in.') };
  if (field.kind !== 'text') return checkNumber(field, entry.trim());
  return checkText(field, field.format ? entry.trim() : entry);
}

/** Undefined while any field has a problem. */
export function contentOf(fields: readonly FormField[], entries: readonly Entry[]): JsonObject | undefined {
  const checked = fields.map((field, at) => ({ name: field.name, ...checkEntry(field, entries[at]!) }));
  if (checked.some(({ problem }) => problem)) return undefined;
  return Object.fromEntries(
    checked.flatMap(({ name, value }) => (value === undefined ? [] : [[name, value]])),
  );
}
