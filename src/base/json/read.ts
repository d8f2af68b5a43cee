import { isAscii, isUtf8 } from 'node:buffer';
import { keyAt } from './keys.js';
import { RawJson } from './raw-json.js';
import { CLOSE_OBJECT, COMMA, OPEN_OBJECT, Scanner } from './scan.js';
import { INVALID, QUOTE, skipSpace } from './tokens.js';

/** The members to keep as raw text: these `keys` of the top-level object, or of its member `within`. */
export interface RawFields {
  readonly within?: string;
  readonly keys: readonly string[];
}

export interface JsonReading {
  /** As `JSON.parse` gives it, except that each raw field that is present holds a `RawJson`. */
  readonly value: unknown;
  /** The deepest nesting of objects and arrays. */
  readonly depth: number;
}

/** Values outside the raw fields get parsed, and millions of them would fill the heap. */
export const MAX_PARSED_VALUES = 500_000;
/** A shorter message is decoded whole, if it is ASCII: nothing is cheaper than slicing that. */
const SHORT_MESSAGE_BYTES = 1024;
/** In any other message, a value of this size stays in bytes: it is never decoded, and stays off the heap. */
const KEEP_BYTES_FROM = 256;

/** As `JSON.parse` does it: assigning to `__proto__` would change the object's prototype. */
function setOwn(object: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
}

/** Each `read…` method takes the value at `at` and moves past it, or leaves `at` INVALID. */
class Reader {
  at = 0;
  depth = 0;
  parsedValues = 0;
  private readonly scanner: Scanner;
  private readonly text: string | undefined;

  constructor(
    private readonly bytes: Buffer,
    private readonly raw: RawFields,
  ) {
    this.scanner = new Scanner(bytes);
    this.text = bytes.length < SHORT_MESSAGE_BYTES && isAscii(bytes) ? bytes.toString('latin1') : undefined;
  }

  /** The whole message at level 0, and its member `within` at level 1. */
  readEnvelope(level: number): unknown {
    const { bytes, scanner } = this;
    if (bytes[this.at] !== OPEN_OBJECT) return this.readParsed(level);
    this.depth = Math.max(this.depth, level + 1);
    const object: Record<string, unknown> = {};
    let at = skipSpace(bytes, this.at + 1);
    for (let hasMore = bytes[at] !== CLOSE_OBJECT; hasMore;) {
      this.at = ++this.parsedValues > MAX_PARSED_VALUES ? INVALID : scanner.skipKey(at);
      if (this.at === INVALID) return undefined;
      const key = keyAt(bytes, at, scanner.keyEnd);
      setOwn(object, key, this.readMember(key, level + 1));
      if (this.at === INVALID) return undefined;
      at = skipSpace(bytes, this.at);
      hasMore = bytes[at] === COMMA;
      if (hasMore) at = skipSpace(bytes, at + 1);
    }
    this.at = bytes[at] === CLOSE_OBJECT ? at + 1 : INVALID;
    return object;
  }

  private readMember(key: string, level: number): unknown {
    const { within, keys } = this.raw;
    if (level === 1 && within !== undefined)
      return key === within ? this.readEnvelope(level) : this.readParsed(level);
    return keys.includes(key) ? this.readRaw(level) : this.readParsed(level);
  }

  private readParsed(level: number): unknown {
    const start = this.skip(level);
    this.parsedValues += this.scanner.values - 1;
    if (this.parsedValues > MAX_PARSED_VALUES) this.at = INVALID;
    if (this.at === INVALID) return undefined;
    const inner = this.bytes[start] === QUOTE ? this.slice(start + 1, this.at - 1) : undefined;
    return inner !== undefined && !inner.includes('\\') ? inner : JSON.parse(this.slice(start, this.at));
  }

  private readRaw(level: number): RawJson | undefined {
    const start = this.skip(level);
    if (this.at === INVALID) return undefined;
    const { values, longStrings, hasLongNumbers } = this.scanner;
    const staysBytes = this.text === undefined && this.at - start >= KEEP_BYTES_FROM;
    const bytes = staysBytes ? this.bytes.subarray(start, this.at) : undefined;
    return bytes && isUtf8(bytes)
      ? RawJson.copyOf(bytes, values, longStrings, hasLongNumbers)
      : new RawJson(this.slice(start, this.at), values, hasLongNumbers);
  }

  /** Returns where the value began. */
  private skip(level: number): number {
    const start = this.at;
    this.at = this.scanner.skipValue(start);
    this.depth = Math.max(this.depth, level + this.scanner.depth);
    return start;
  }

  private slice(start: number, end: number): string {
    return this.text === undefined ? this.bytes.toString('utf8', start, end) : this.text.slice(start, end);
  }
}

/** Parses a message's envelope and leaves its payloads as they came. Keeps no reference to `bytes`. */
export function readJson(bytes: Buffer, raw: RawFields): JsonReading | 'not JSON' | 'too many values' {
  const reader = new Reader(bytes, raw);
  reader.at = skipSpace(bytes, 0);
  const value = reader.readEnvelope(0);
  if (reader.parsedValues > MAX_PARSED_VALUES) return 'too many values';
  if (reader.at === INVALID || skipSpace(bytes, reader.at) !== bytes.length) return 'not JSON';
  return { value, depth: reader.depth };
}
