// Reads an object as models write one: in JSON, sloppy JSON, Python or Gemma's notation.
import { jsonrepair } from 'jsonrepair';
import { isObject, parseJson } from '../../../base/json/values.js';
import type { Cursor } from './cursor.js';
import { anyOf, CALL_CLOSERS } from './markup.js';

/** Between two of these, text stands as it is. */
const RAW_QUOTES = ['<|"|>', '<escape>'];
const LONG_QUOTES = ['"""', "'''"];
const PLAIN = /[^"'<`{}[\]()=]*/y;
const AS_JSON: Readonly<Record<string, string>> = { '(': '[', ')': ']', '=': ':' };
const DEEPEST = 128;

/** The text up to the closing quote, with its escapes still in it. */
function takeQuoted(cursor: Cursor, quote: string): string | undefined {
  const start = cursor.at;
  for (;;) {
    cursor.takeRun(/[^"'\\]*/y);
    const end = cursor.at;
    if (!cursor.peek()) return undefined;
    if (cursor.take([quote])) {
      if (quote !== "'") return cursor.text.slice(start, end);
      // An apostrophe has more words after it.
      cursor.skipSpace();
      if (/^[,:)\]}]?$/.test(cursor.peek())) return cursor.text.slice(start, end);
    } else cursor.at = Math.min(end + (cursor.peek() === '\\' ? 2 : 1), cursor.text.length);
  }
}

/** A string in any quotes, as one in JSON's. Undefined if it never ends. */
function takeString(cursor: Cursor, quote: string): string | undefined {
  if (RAW_QUOTES.includes(quote)) return JSON.stringify(cursor.takeThrough(new RegExp(anyOf([quote]), 'g')));
  const inner = takeQuoted(cursor, quote)?.replace(
    /\\["\\/bfnrt]|\\u[\da-fA-F]{4}|\\'|["\\\p{Cc}]/gu,
    (found) => {
      if (found === "\\'") return "'";
      return found.length > 1 ? found : JSON.stringify(found).slice(1, -1);
    },
  );
  return inner === undefined ? undefined : `"${inner}"`;
}

function repaired(text: string): string | undefined {
  if (parseJson(text) !== undefined) return text;
  const nulls = (json: string): number => json.split(/null|None|undefined/).length;
  try {
    const json = jsonrepair(text);
    // It fills in a null for a value that it misses, which the model never chose.
    return isObject(parseJson(json)) && nulls(json) <= nulls(text) ? json : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Passes the `{…}`, or Python's `(key=value)`, that starts here, and gives it as JSON with numbers' digits kept.
 * Undefined if it is beyond repair or was cut off. Where it `wrapsArguments`, its own last brace may be missing.
 */
export function takeObject(cursor: Cursor, wrapsArguments = false): string | undefined {
  const isPython = cursor.take(['{', '(']) === '(';
  const pieces = ['{'];
  let last = '{';
  for (let depth = 1; depth > 0;) {
    const plain = cursor.takeRun(PLAIN);
    last = plain.trimEnd().at(-1) ?? last;
    pieces.push(plain);
    // A model that closes its tag has finished, and only forgot a bracket.
    if (cursor.sees([...CALL_CLOSERS, '```'])) break;
    if (!cursor.peek()) {
      const hasArguments = /["'](arguments|parameters|args)["']\s*:\s*\{/.test(pieces.join(''));
      if (wrapsArguments && hasArguments && depth === 1 && last === '}') break;
      return undefined;
    }
    const startsValue = '{[(,:='.includes(last);
    const quote = cursor.take([...RAW_QUOTES, ...(startsValue ? [...LONG_QUOTES, "'"] : []), '"']);
    if (quote) {
      const text = takeString(cursor, quote);
      if (text === undefined) return undefined;
      pieces.push(text);
      last = '"';
      continue;
    }
    last = cursor.text.charAt(cursor.at++);
    if ('{[('.includes(last) && ++depth > DEEPEST) return undefined;
    if ('}])'.includes(last)) depth--;
    pieces.push(depth === 0 ? '}' : (isPython && AS_JSON[last]) || last);
  }
  return cursor.isUndecided ? undefined : repaired(pieces.join(''));
}

/**
 * Gemma's `{key:some words,other:7}`, whose quotes are special tokens that a back end has stripped.
 * Undefined, with the cursor where it was, for any other object.
 */
export function takeUnquotedObject(cursor: Cursor): string | undefined {
  const start = cursor.at++;
  const members = cursor.takeRun(/[^{}<]*/y).split(/,(?=\w+:)/);
  const pairs = members.map((member) => /^(\w+):(?![\s"'[])(.*)$/s.exec(member));
  if (!cursor.take(['}']) || pairs.includes(null)) {
    cursor.at = start;
    return undefined;
  }
  const literal = (text: string): string => (parseJson(text) === undefined ? JSON.stringify(text) : text);
  return `{${pairs.map((pair) => `"${pair![1]}":${literal(pair![2]!)}`).join(',')}}`;
}
