// Takes raw JSON apart and puts it together again, without parsing what it holds.
import { RawJson } from './raw-json.js';
import { COMMA, Scanner } from './scan.js';
import { INVALID, QUOTE, skipSpace, skipString, wordsOf } from './tokens.js';

export type RawMembers = Readonly<Record<string, RawJson | undefined>>;

const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const COLON = 0x3a;

export const bytesOf = ({ source }: RawJson): Buffer =>
  typeof source === 'string' ? Buffer.from(source) : source;

/** Empty for anything but an object. */
export function membersOf(json: RawJson | undefined): RawMembers {
  const members = Object.create(null) as Record<string, RawJson>;
  if (!json?.isObject) return members;
  const bytes = bytesOf(json);
  const scanner = new Scanner(bytes);
  for (let at = skipSpace(bytes, 1); at < bytes.length - 1;) {
    const start = scanner.skipKey(at);
    const key = JSON.parse(bytes.toString('utf8', at, scanner.keyEnd)) as string;
    const end = scanner.skipValue(start);
    members[key] = new RawJson(bytes.subarray(start, end), scanner.values);
    at = skipSpace(bytes, skipSpace(bytes, end) + 1);
  }
  return members;
}

/** The text of each item. Empty unless `bytes` hold a valid array. */
export function itemsOf(bytes: Buffer): Buffer[] {
  let at = skipSpace(bytes, 0);
  if (bytes[at] !== OPEN_ARRAY) return [];
  const scanner = new Scanner(bytes);
  const items: Buffer[] = [];
  do {
    const start = skipSpace(bytes, at + 1);
    const end = scanner.skipValue(start);
    if (end === INVALID) return [];
    items.push(bytes.subarray(start, end));
    at = skipSpace(bytes, end);
  } while (bytes[at] === COMMA);
  return bytes[at] === CLOSE_ARRAY ? items : [];
}

/** Like `JSON.stringify`, except that a member that is a `RawJson` keeps its text. */
export function objectOf(members: object): RawJson {
  const texts = Object.entries(members)
    .filter(([, value]) => value !== undefined)
    .flatMap(([key, value]: [string, unknown], index) => [
      Buffer.from(`${index === 0 ? '' : ','}${JSON.stringify(key)}:`),
      bytesOf(value instanceof RawJson ? value : RawJson.of(value)),
    ]);
  return new RawJson(Buffer.concat([Buffer.from('{'), ...texts, Buffer.from('}')]));
}

/** Undefined for anything but a string. */
export function stringIn(json: RawJson | undefined): string | undefined {
  return json?.source[0] === '"' || json?.source[0] === QUOTE ? (json.parse() as string) : undefined;
}

/** Changes the strings that are values, at any depth. `key` is the last one before the string. */
export function mapStrings(json: RawJson, change: (text: string, key: string) => string): RawJson {
  const bytes = bytesOf(json);
  const words = wordsOf(bytes);
  let [changed, copiedTo, key] = ['', 0, ''];
  for (let start = bytes.indexOf(QUOTE), end = 0; start !== -1; start = bytes.indexOf(QUOTE, end)) {
    end = skipString(bytes, start, words);
    const text = JSON.parse(bytes.toString('utf8', start, end)) as string;
    const replacement = bytes[skipSpace(bytes, end)] === COLON ? (key = text) : change(text, key);
    if (replacement === text) continue;
    changed += bytes.toString('utf8', copiedTo, start) + JSON.stringify(replacement);
    copiedTo = end;
  }
  return copiedTo === 0 ? json : new RawJson(changed + bytes.toString('utf8', copiedTo));
}
