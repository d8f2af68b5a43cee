// Each function checks one JSON token and returns the offset after it, or INVALID.

export const INVALID = -1;
export const QUOTE = 0x22;
export const BACKSLASH = 0x5c;
/** How many plain bytes in a row make a string worth reading a word at a time. */
const LONG_RUN = 32;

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

/** The high bit of some byte is set if any byte of the word is a quote, a backslash or a control character. */
function specialBytes(word: number): number {
  // Flipping bit 1 maps the quote to 0x20 and keeps control characters below it, so one test covers both.
  const quoteOrControl = ((word ^ 0x02020202) - 0x21212121) | 0;
  const backslash = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
  return (quoteOrControl | backslash) & ~word;
}

function skipPlainWords(words: DataView, start: number): number {
  let at = start;
  for (const last = words.byteLength - 8; at <= last; at += 8) {
    if ((specialBytes(words.getInt32(at, true)) | specialBytes(words.getInt32(at + 4, true))) & 0x80808080)
      break;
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

/** `words` views the same bytes; it is left out for short input, where making it costs more than it saves. */
export function skipString(bytes: Buffer, start: number, words: DataView | undefined): number {
  const { length } = bytes;
  let at = start + 1;
  while (at !== INVALID && at < length) {
    const runEnd = words && at + LONG_RUN < length ? at + LONG_RUN : length;
    let byte = 0;
    do byte = bytes[at]!;
    while ((byte > BACKSLASH || (byte >= 0x20 && byte !== QUOTE && byte !== BACKSLASH)) && ++at < runEnd);
    if (byte === QUOTE) return at + 1;
    if (at < runEnd) at = byte === BACKSLASH ? skipEscape(bytes, at) : INVALID;
    else if (words) at = skipPlainWords(words, at);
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
