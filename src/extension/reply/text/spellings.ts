// One call, without the tags around it, in each way that models spell it.
import { isObject, type JsonObject } from '../../../base/json/values.js';
import { ExactJson } from '../../model/exact-json.js';
import type { RequestedCall } from '../transcript.js';
import { Cursor } from './cursor.js';
import { takeObject, takeUnquotedObject } from './loose-json.js';
import {
  anyOf,
  CALL_CLOSERS,
  NAME_SEPARATORS,
  NAME_TAGS,
  PARAMETER_CLOSERS,
  PARAMETER_TAGS,
} from './markup.js';

/** Undefined is text that only resembles a call. */
export type Spelled = RequestedCall | 'unreadable' | undefined;

export interface Setting {
  toolNames: ReadonlySet<string>;
  /** After a tag that can only mean a call. */
  isMarked: boolean;
  /** After a `[`. */
  isListed: boolean;
}

export const NAME_KEYS = ['name', 'tool', 'tool_name', 'function'];
export const ARGUMENT_KEYS = ['arguments', 'parameters', 'args', 'params', 'input'];
const ENVELOPE_KEYS = ['type', 'id', 'call_id', 'index'];
const NAME_MEMBER = /["']name["']\s*:\s*["']([\w.-]+)["']/;
/** A value that is not closed ends where the next thing starts. */
const VALUE_END = new RegExp(`${anyOf(PARAMETER_CLOSERS)}|(?=\\n<parameter=|\\n</function>)`, 'gi');
const NAME = /[\w.-]{0,200}/y;
const QUOTES = ['"', "'"];
/** What models put before a name. DeepSeek's "function" touches it once the token between is stripped. */
const NAME_PREFIX = /^(functions\.|default_api\.|function)/;

function knownName(written: string, { toolNames }: Setting): string | undefined {
  const readings = [written, written.replace(NAME_PREFIX, ''), written.replace(/\.call$/, '')];
  return readings.find((name) => toolNames.has(name));
}

/** Once its tokens are stripped, the random id of Mistral's call touches the name. A word of that length is no id. */
function nameBeforeId(written: string, { toolNames }: Setting): string | undefined {
  const name = /^(.+)(?![A-Z]?[a-z]+$)[A-Za-z\d]{9}$/.exec(written)?.[1];
  return name && toolNames.has(name) ? name : undefined;
}

function takeQuotedName(cursor: Cursor): string {
  cursor.skipSpace();
  cursor.take(QUOTES);
  const name = cursor.takeRun(NAME);
  cursor.take(QUOTES);
  cursor.skipSpace();
  return name;
}

const callOf = (name: string, args: string | undefined): Spelled =>
  name && args !== undefined ? { name, args } : 'unreadable';

function argumentsOf(given: unknown, json: ExactJson): string | undefined {
  if (isObject(given)) return json.stringify(given);
  if (given === null || given === '') return '{}';
  const isObjectText = typeof given === 'string' && given.trimStart().startsWith('{');
  return isObjectText ? takeObject(new Cursor(given.trim(), true)) : undefined;
}

/** Tells from its first key whether an unmarked object may be a call, so that other JSON streams at once. */
function mayBeCall(cursor: Cursor, setting: Setting): boolean {
  cursor.at++;
  const key = takeQuotedName(cursor);
  if (!cursor.take([':'])) return false;
  if (!NAME_KEYS.includes(key)) return ARGUMENT_KEYS.includes(key) || ENVELOPE_KEYS.includes(key);
  return knownName(takeQuotedName(cursor), setting) !== undefined || cursor.peek() === '{';
}

/** `{"name": …, "arguments": …}` */
function takeJsonCall(cursor: Cursor, setting: Setting): Spelled {
  const start = cursor.at;
  if (!setting.isMarked && !mayBeCall(cursor, setting)) return undefined;
  cursor.at = start;
  const json = new ExactJson();
  const outer = json.parse(takeObject(cursor, true) ?? '');
  if (!isObject(outer)) {
    const written = NAME_MEMBER.exec(cursor.text.slice(start, cursor.at))?.[1] ?? '';
    return setting.isMarked || knownName(written, setting) ? 'unreadable' : undefined;
  }

  const call: JsonObject = isObject(outer.function) ? outer.function : outer;
  const nameKey = NAME_KEYS.find((key) => typeof call[key] === 'string');
  const written = nameKey ? String(call[nameKey]).trim() : '';
  const name = knownName(written, setting);
  const argumentKey = ARGUMENT_KEYS.find((key) => key in call);
  const others = Object.entries(call).filter(([key]) => key !== nameKey && key !== argumentKey);
  const isExact = argumentKey !== undefined && others.every(([key]) => ENVELOPE_KEYS.includes(key));
  // With other keys it is data about a tool, such as its definition.
  if (!setting.isMarked && !(name && isExact)) return undefined;
  if (isExact) return callOf(name ?? written, argumentsOf(call[argumentKey], json));
  // A key beside the arguments may be one of them, after a brace that came too soon.
  if (argumentKey) return 'unreadable';
  const beside = others.filter(([key, value]) => key !== 'type' || value !== 'function');
  return callOf(name ?? written, json.stringify(Object.fromEntries(beside)));
}

/** Qwen Coder's and DeepSeek's `<parameter…>`, or GLM's `<arg_key>`, as JSON for a key and a value. */
function takeTaggedArgument(cursor: Cursor, tag: string): string | undefined {
  const head = cursor.takeThrough(tag === '<arg_key>' ? /<\/arg_key>\s*<arg_value>/g : />/g);
  const value = cursor.takeThrough(VALUE_END);
  if (head === undefined || value === undefined) return undefined;
  const key = /^"([^"]*)"/.exec(head)?.[1] ?? head.trim();
  // Only the tool's schema tells whether 7 is a number or text, so it stays text until arguments are repaired.
  const isJson = head.includes('string="false"') && new ExactJson().parse(value) !== undefined;
  const text = tag === '<parameter=' ? value.replace(/^\r?\n|\r?\n$/g, '') : value;
  return `${JSON.stringify(key)}:${isJson ? value : JSON.stringify(text)}`;
}

function takeTaggedArguments(cursor: Cursor): string | undefined {
  const members: string[] = [];
  for (let tag; (tag = cursor.take(PARAMETER_TAGS)); cursor.skipSpace()) {
    const member = takeTaggedArgument(cursor, tag);
    if (member === undefined) return undefined;
    members.push(member);
  }
  return `{${members.join(',')}}`;
}

/** `<function=roll>` or `<invoke name="roll">`, then JSON or tags. */
function takeTagCall(cursor: Cursor, setting: Setting): Spelled {
  const written = takeQuotedName(cursor);
  const name = knownName(written, setting);
  cursor.take(['>']);
  cursor.skipSpace();
  if (cursor.peek() === '{') return callOf(name ?? written, takeObject(cursor));
  const isMeant = setting.isMarked || name || cursor.sees([...PARAMETER_TAGS, ...CALL_CLOSERS]);
  if (!isMeant) return undefined;
  const args = takeTaggedArguments(cursor);
  // Without its closing tag, it may have been cut off between two arguments.
  return cursor.sees(CALL_CLOSERS) ? callOf(name ?? written, args) : 'unreadable';
}

/** `(key=value)`. Without keys, nothing tells which argument a value is. */
function takePythonArguments(cursor: Cursor): string | undefined {
  const start = cursor.at++;
  cursor.skipSpace();
  const isObjectInside = cursor.peek() === '{';
  const isKeyed = cursor.peek() === ')' || (takeQuotedName(cursor) && cursor.sees(['=', ':']));
  cursor.at = start;
  if (!isObjectInside) {
    const args = takeObject(cursor);
    return isKeyed ? args : undefined;
  }
  cursor.takeRun(/[(\s]*/y);
  const args = takeObject(cursor);
  cursor.skipSpace();
  return cursor.take([')']) ? args : undefined;
}

/** Whether more letters could make this word the start of a call. */
export function mayBecomeName(word: string, toolNames: ReadonlySet<string>): boolean {
  if (['call', 'functions.', 'default_api.'].some((lead) => lead.startsWith(word))) return true;
  const bare = word.replace(NAME_PREFIX, '');
  for (const name of toolNames) {
    const hasId = word.startsWith(name) && /^[a-z\d]{0,9}$/i.test(word.slice(name.length));
    if (hasId || `${name}.call`.startsWith(word) || name.startsWith(bare)) return true;
  }
  return false;
}

/** A name, then its arguments: Mistral, DeepSeek, GLM, Gemma and Python. */
function takeNamedCall(cursor: Cursor, setting: Setting): Spelled {
  const { isMarked, isListed } = setting;
  const isPrinted = isMarked && cursor.take(['print(']);
  const lead = cursor.take(['call:', ...NAME_SEPARATORS.map((separator) => `function${separator}`)]);
  const written = cursor.takeRun(NAME);
  // After a tag nothing was stripped, and the name may be that of a tool that is off.
  const known = knownName(written, setting) ?? (isMarked ? undefined : nameBeforeId(written, setting));
  if (!written || (!known && !isMarked)) return undefined;
  const name = known ?? written;

  if (cursor.peek() === '(') {
    // Alone, `name(…)` is ordinary code.
    if (!isMarked && !isListed && !written.endsWith('.call')) return undefined;
    const args = takePythonArguments(cursor);
    if (isPrinted) cursor.take([')']);
    return callOf(name, args);
  }
  if (cursor.take(['[call_id]'])) cursor.takeRun(NAME);
  const isSeparated = cursor.take(NAME_SEPARATORS);
  const gap = cursor.skipSpace();
  if (isMarked && (known || gap !== ' ') && cursor.sees(CALL_CLOSERS)) return callOf(name, '{}');
  if (cursor.sees(PARAMETER_TAGS)) {
    const args = takeTaggedArguments(cursor);
    // GLM has no closing tag but the outer one, which may be stripped. Half a tag shows that it was cut off.
    const isCut = cursor.peek() === '<' && !cursor.sees([...CALL_CLOSERS, '<tool_', '<|']);
    // The space after it is not the call's.
    while (args && /\s/.test(cursor.text[cursor.at - 1]!)) cursor.at--;
    return isCut ? 'unreadable' : callOf(name, args);
  }
  const isFenced = cursor.take(['```json']);
  cursor.skipSpace();
  if (cursor.peek() !== '{') return isSeparated || (isMarked && known) ? 'unreadable' : undefined;
  if (!isMarked && !isSeparated && !opensArguments(cursor, gap)) return undefined;
  const args = (lead === 'call:' && takeUnquotedObject(cursor)) || takeObject(cursor);
  if (isFenced && args !== undefined) {
    cursor.skipSpace();
    cursor.take(['```']);
  }
  return callOf(name, args);
}

/** A tool may be named by an ordinary word, and braces after it may be a macro or a set. */
function opensArguments(cursor: Cursor, gap: string): boolean {
  if (gap && !gap.includes('\n')) return false;
  const start = cursor.at++;
  const opens = cursor.sees(takeQuotedName(cursor) ? [':'] : ['}']);
  cursor.at = start;
  return opens !== undefined;
}

export function takeCall(cursor: Cursor, setting: Setting): Spelled {
  if (cursor.peek() === '{') return takeJsonCall(cursor, setting);
  return cursor.take(NAME_TAGS) ? takeTagCall(cursor, setting) : takeNamedCall(cursor, setting);
}
