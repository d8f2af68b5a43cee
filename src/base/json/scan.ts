import { INVALID, QUOTE, skipBareValue, skipSpace, skipString, wordsOf } from './tokens.js';

export const OPEN_OBJECT = 0x7b;
const OPEN_ARRAY = 0x5b;
/** In ASCII each closing bracket is two past its opening one. */
const CLOSE_OFFSET = 2;
export const CLOSE_OBJECT = OPEN_OBJECT + CLOSE_OFFSET;
export const COMMA = 0x2c;
const COLON = 0x3a;
/** The fewest bytes of a string that counts as long. */
export const LONG_STRING_BYTES = 256;
/** JavaScript keeps this many digits of any number that has no exponent. */
const EXACT_DIGITS = 15;
const sharedStack = new Uint8Array(256);

function doubled(stack: Uint8Array): Uint8Array {
  const larger = new Uint8Array(stack.length * 2);
  larger.set(stack);
  return larger;
}

/** Whether the number, `true`, `false` or `null` in this span is a number that JavaScript might round. */
function isLongNumber(bytes: Buffer, start: number, end: number): boolean {
  if (end - start > EXACT_DIGITS) return true;
  // The "e" of `true` and `false` comes last, and that of an exponent never does.
  for (let at = start + 1; at < end - 1; at++) if ((bytes[at]! | 0x20) === 0x65) return true;
  return false;
}

/** Checks JSON in one pass and builds no values. Each method returns the offset after what it skipped, or INVALID. */
export class Scanner {
  /** How many values the last value held, itself included. */
  values = 0;
  /** How deeply objects and arrays were nested in the last value. */
  depth = 0;
  /** Where each long string in the last value starts and ends, counted from that value's start. Keys are left out. */
  longStrings: [start: number, end: number][] | undefined = undefined;
  /** Whether the last value held a number that JavaScript might round. */
  hasLongNumbers = false;
  /** The offset after the last key's closing quote. */
  keyEnd = 0;
  private readonly words: DataView;

  constructor(
    private readonly bytes: Buffer,
    private readonly onLongNumber?: (start: number, end: number) => void,
  ) {
    this.words = wordsOf(bytes);
  }

  /** A key, with its colon and the space around that. */
  skipKey(start: number): number {
    const { bytes } = this;
    this.keyEnd = bytes[start] === QUOTE ? skipString(bytes, start, this.words) : INVALID;
    if (this.keyEnd === INVALID) return INVALID;
    const colon = skipSpace(bytes, this.keyEnd);
    return bytes[colon] === COLON ? skipSpace(bytes, colon + 1) : INVALID;
  }

  skipValue(start: number): number {
    const { bytes, words } = this;
    let openBrackets: Uint8Array = sharedStack;
    let depth = 0;
    let deepest = 0;
    let at = start;
    this.longStrings = undefined;
    this.hasLongNumbers = false;

    for (let values = 1; ; values++) {
      if (depth > 0 && openBrackets[depth - 1] === OPEN_OBJECT) at = this.skipKey(at);
      if (at === INVALID) return INVALID;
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
      } else if (first === QUOTE) {
        const end = skipString(bytes, at, words);
        if (end - at >= LONG_STRING_BYTES) (this.longStrings ??= []).push([at - start, end - start]);
        at = end;
      } else {
        const end = skipBareValue(bytes, at);
        if (isLongNumber(bytes, at, end)) {
          this.hasLongNumbers = true;
          this.onLongNumber?.(at, end);
        }
        at = end;
      }
      if (at === INVALID) return INVALID;

      // A value has ended. Close brackets until a comma announces the next one.
      for (;;) {
        if (depth === 0) {
          this.values = values;
          this.depth = deepest;
          return at;
        }
        at = skipSpace(bytes, at);
        const next = bytes[at++];
        if (next === COMMA) break;
        if (next !== openBrackets[--depth]! + CLOSE_OFFSET) return INVALID;
      }
      at = skipSpace(bytes, at);
    }
  }
}
