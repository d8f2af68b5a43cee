import { BACKSLASH, INVALID, QUOTE, skipBareValue, skipSpace, skipString, skipWord } from './tokens.js';

/** The members to keep as raw text: these `keys` of the top-level object, or of its member `within`. */
export interface RawFields {
  readonly within?: string;
  readonly keys: readonly string[];
}

interface Layout {
  /** Three numbers for each raw field: its start and end offset, and how many values it holds. */
  readonly spans: number[];
  /** The deepest nesting of objects and arrays. */
  readonly depth: number;
}

/** Values outside the raw fields get parsed, and millions of them would fill the heap. */
export const MAX_PARSED_VALUES = 500_000;

const OPEN_OBJECT = 0x7b;
const OPEN_ARRAY = 0x5b;
/** In ASCII each closing bracket is two past its opening one. */
const CLOSE_OFFSET = 2;
const COMMA = 0x2c;
const COLON = 0x3a;
const WORD_SCAN_BYTES = 512;
const sharedStack = new Uint8Array(256);

function isOneOf(bytes: Buffer, start: number, end: number, keys: readonly string[]): boolean {
  for (const key of keys) {
    if (key.length === end - start - 2 && skipWord(bytes, start + 1, key) !== INVALID) return true;
  }
  // It may be spelled with an escape, such as "\u0061rgs".
  for (let at = start + 1; at < end - 6; at++) {
    if (bytes[at] === BACKSLASH)
      return keys.includes(JSON.parse(bytes.toString('utf8', start, end)) as string);
  }
  return false;
}

function doubled(stack: Uint8Array): Uint8Array {
  const larger = new Uint8Array(stack.length * 2);
  larger.set(stack);
  return larger;
}

/** Checks in one pass, building no values, that `bytes` is JSON, and finds the raw fields. */
export function scanJson(
  bytes: Buffer,
  { within, keys }: RawFields,
): Layout | 'not JSON' | 'too many values' {
  const words =
    bytes.length >= WORD_SCAN_BYTES ? new DataView(bytes.buffer, bytes.byteOffset, bytes.length) : undefined;
  const rawDepth = within === undefined ? 1 : 2;
  const spans: number[] = [];
  let openBrackets: Uint8Array = sharedStack;
  let depth = 0;
  let deepest = 0;
  let parsedValues = 0;
  let inHolder = within === undefined;
  let rawStart = INVALID;
  let rawValues = 1;
  let at = 0;

  for (;;) {
    // One member or element: its key, if it is in an object, and then its value.
    at = skipSpace(bytes, at);
    if (rawStart !== INVALID) rawValues++;
    else if (++parsedValues > MAX_PARSED_VALUES) return 'too many values';
    if (depth > 0 && openBrackets[depth - 1] === OPEN_OBJECT) {
      const keyStart = at;
      const keyEnd = bytes[at] === QUOTE ? skipString(bytes, at, words) : INVALID;
      if (keyEnd === INVALID) return 'not JSON';
      at = skipSpace(bytes, keyEnd);
      if (bytes[at] !== COLON) return 'not JSON';
      at = skipSpace(bytes, at + 1);
      if (depth === 1 && within !== undefined) inHolder = isOneOf(bytes, keyStart, keyEnd, [within]);
      else if (depth === rawDepth && inHolder && isOneOf(bytes, keyStart, keyEnd, keys)) rawStart = at;
    }

    const first = bytes[at];
    if (first === OPEN_OBJECT || first === OPEN_ARRAY) {
      if (depth === deepest) deepest++;
      at = skipSpace(bytes, at + 1);
      if (bytes[at] !== first + CLOSE_OFFSET) {
        if (depth === openBrackets.length) openBrackets = doubled(openBrackets);
        openBrackets[depth++] = first;
        continue;
      }
      at++;
    } else {
      at = first === QUOTE ? skipString(bytes, at, words) : skipBareValue(bytes, at);
      if (at === INVALID) return 'not JSON';
    }

    // A value has ended. Close brackets until a comma announces the next one.
    for (;;) {
      if (rawStart !== INVALID && depth === rawDepth) {
        spans.push(rawStart, at, rawValues);
        rawStart = INVALID;
        rawValues = 1;
      }
      at = skipSpace(bytes, at);
      if (depth === 0) return at === bytes.length ? { spans, depth: deepest } : 'not JSON';
      const next = bytes[at++];
      if (next === COMMA) break;
      if (next !== openBrackets[--depth]! + CLOSE_OFFSET) return 'not JSON';
    }
  }
}
