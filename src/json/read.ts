import { isUtf8 } from 'node:buffer';
import { RawJson, type Text } from './raw-json.js';
import { scanJson, type RawFields } from './scan.js';

export interface JsonReading {
  /** As `JSON.parse` gives it, except that each raw field that is present holds a `RawJson`. */
  readonly value: unknown;
  readonly depth: number;
}

/** From this size on a value stays in bytes: it is never decoded, and stays off the JavaScript heap. */
const KEEP_BYTES_FROM = 1024;

/** Slicing a string is cheaper than decoding again, and offsets carry over when each character is one byte. */
function sliceable(bytes: Buffer): Text {
  if (bytes.length >= KEEP_BYTES_FROM) return bytes;
  const text = bytes.toString();
  return text.length === bytes.length ? text : bytes;
}

function textSlice(source: Text, start: number, end: number): string {
  return typeof source === 'string' ? source.slice(start, end) : source.toString('utf8', start, end);
}

function rawSlice(source: Text, start: number, end: number, values: number): RawJson {
  if (typeof source !== 'string' && end - start >= KEEP_BYTES_FROM) {
    const slice = source.subarray(start, end);
    if (isUtf8(slice)) return RawJson.copyOf(slice, values);
  }
  return new RawJson(textSlice(source, start, end), values);
}

/** Parses a message's envelope and leaves its payloads as they came. Keeps no reference to `bytes`. */
export function readJson(bytes: Buffer, raw: RawFields): JsonReading | 'not JSON' | 'too many values' {
  const layout = scanJson(bytes, raw);
  if (typeof layout === 'string') return layout;
  const { spans, depth } = layout;
  const source = sliceable(bytes);

  // Each payload gives way to its index in `spans`, so JSON.parse settles which of two equal keys wins.
  let envelope = '';
  let copiedTo = 0;
  for (let index = 0; index < spans.length; index += 3) {
    envelope += textSlice(source, copiedTo, spans[index]!) + index;
    copiedTo = spans[index + 1]!;
  }
  const value: unknown = JSON.parse(envelope + textSlice(source, copiedTo, bytes.length));
  if (spans.length === 0) return { value, depth };

  const root = value as Record<string, Record<string, unknown> | null>;
  const holder: Record<string, unknown> | null | undefined =
    raw.within === undefined ? root : root[raw.within];
  for (const key of raw.keys) {
    const index = holder?.[key];
    if (typeof index === 'number')
      holder![key] = rawSlice(source, spans[index]!, spans[index + 1]!, spans[index + 2]!);
  }
  return { value, depth };
}
