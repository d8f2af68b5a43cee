// Each function checks one JSON token and returns the offset after it, or INVALID.

export const INVALID = -1;
export const QUOTE = 0x22;
const BACKSLASH = 0x5c;

const byteSet = (characters: string): Uint8Array => {
  const members = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) members[byte] = 1;
  return members;
};
const SIMPLE_ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');

export function skipSpace(bytes: Buffer, start: number): number {
  let at = start;
  for (; at < bytes.length; at++) {
    const byte = bytes[at]!;
    if (byte > 0x20 || (byte !== 0x20 && byte !== 0x0a && byte !== 0x0d && byte !== 0x09)) break;
  }
  return at;
}

const shortCopy = new Uint8Array(2048);
const shortWords = new DataView(shortCopy.buffer);

/** Reads `bytes` four at a time. Short input is copied, which is cheaper than a new view, and lasts until the next. */
export function wordsOf(bytes: Buffer): DataView {
  if (bytes.length > shortCopy.length) return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  shortCopy.set(bytes);
  return shortWords;
}

/** The lowest set bit is in the word's first quote, backslash or control character. Zero if it has none. */
function specialBytes(word: number): number {
  // Flipping bit 1 maps the quote to 0x20 and keeps control characters below it, so one test covers both.
  const quoteOrControl = ((word ^ 0x02020202) - 0x21212121) | 0;
  const backslash = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
  return (quoteOrControl | backslash) & ~word & 0x80808080;
}

/** Stops at the first byte that is special in a string, or within the last eight. */
function skipPlainWords(words: DataView, start: number, length: number): number {
  let at = start;
  for (const last = length - 8; at <= last; at += 8) {
    const low = specialBytes(words.getInt32(at, true));
    const high = specialBytes(words.getInt32(at + 4, true));
    if ((low | high) === 0) continue;
    return low === 0 ? at + 7 - (Math.clz32(high & -high) >> 3) : at + 3 - (Math.clz32(low & -low) >> 3);
  }
  return at;
}

function skipEscape(bytes: Buffer, start: number): number {
  const letter = bytes[start + 1] ?? 0;
  if (SIMPLE_ESCAPES[letter]) return start + 2;
  if (letter !== 0x75) return INVALID;
  for (let at = start + 2; at < start + 6; at++) if (!HEX_DIGITS[bytes[at] ?? 0]) return INVALID;
  return start + 6;
}

export function skipString(bytes: Buffer, start: number, words: DataView): number {
  const { length } = bytes;
  let at = start + 1;
  while (at !== INVALID && at < length) {
    at = skipPlainWords(words, at, length);
    const byte = at < length ? bytes[at]! : 0;
    if (byte === QUOTE) return at + 1;
    if (byte === BACKSLASH) at = skipEscape(bytes, at);
    else at = byte < 0x20 ? INVALID : at + 1;
  }
  return INVALID;
}

function skipDigits(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at]! >= 0x30 && bytes[at]! <= 0x39) at++;
  return at === start ? INVALID : at;
}

function skipNumber(bytes: Buffer, start: number): number {
  let at = bytes[start] === 0x2d ? start + 1 : start;
  at = bytes[at] === 0x30 ? at + 1 : skipDigits(bytes, at);
  if (at !== INVALID && bytes[at] === 0x2e) at = skipDigits(bytes, at + 1);
  if (at !== INVALID && (bytes[at] === 0x65 || bytes[at] === 0x45)) {
    at = skipDigits(bytes, bytes[at + 1] === 0x2b || bytes[at + 1] === 0x2d ? at + 2 : at + 1);
  }
  return at;
}

export function skipWord(bytes: Buffer, start: number, asciiWord: string): number {
  for (let index = 0; index < asciiWord.length; index++) {
    if (bytes[start + index] !== asciiWord.charCodeAt(index)) return INVALID;
  }
  return start + asciiWord.length;
}

/** A number, `true`, `false` or `null`. */
export function skipBareValue(bytes: Buffer, start: number): number {
  switch (bytes[start]) {
    case 0x74:
      return skipWord(bytes, start, 'true');
    case 0x66:
      return skipWord(bytes, start, 'false');
    case 0x6e:
      return skipWord(bytes, start, 'null');
    default:
      return skipNumber(bytes, start);
  }
}
