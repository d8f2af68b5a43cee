import { INVALID, skipWord } from './tokens.js';

const SLOTS = 256;
const MAX_KEPT_LENGTH = 32;
const recentKeys: string[] = Array.from({ length: SLOTS }, () => '');

/** V8's own copy of a property name, which it can look up without hashing. */
function asKey(text: string): string {
  const holder = Object.create(null) as Record<string, true>;
  holder[text] = true;
  return Object.keys(holder)[0]!;
}

/**
 * The key whose quotes lie at `start` and before `end`. Messages repeat a few keys, and a string that has
 * served as a key before is much cheaper to use as one than a new string is. Without this cache, the
 * benchmark's row "100 B, 64 in flight" takes a seventh more CPU.
 */
export function keyAt(bytes: Buffer, start: number, end: number): string {
  const length = end - start - 2;
  const slot = (length * 61 + bytes[start + 1]! * 7 + bytes[end - 2]!) % SLOTS;
  const recent = recentKeys[slot]!;
  if (recent.length === length && skipWord(bytes, start + 1, recent) !== INVALID) return recent;
  const key = JSON.parse(bytes.toString('utf8', start, end)) as string;
  // At any other length it has an escape or a character beyond ASCII, and so is not spelled as its bytes are.
  if (key.length === length && length <= MAX_KEPT_LENGTH) recentKeys[slot] = asKey(key);
  return key;
}
