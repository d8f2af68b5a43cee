// Servers put a result's data in `structuredContent`, and beside it either a summary or the same data as text.
import { isObject, type JsonObject } from '../../base/json/values.js';

/** A shorter value stays even where a block repeats it, since its key tells what it means. */
const SHORTEST_DROPPED = 80;

const sortingKeys = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** The same for equal values, whatever their layout or order of keys, and for text that holds one as JSON. */
function fingerprint(value: unknown): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  try {
    return JSON.stringify(JSON.parse(text), sortingKeys);
  } catch {
    // Not JSON, or nested too deeply to write.
    return JSON.stringify(text.trim());
  }
}

const withoutSpace = (text: string): string => text.replace(/\s+/g, '');

/** What `structured` says beyond the result's `blocks`. Undefined if that is nothing. */
export function withoutRepeats(structured: unknown, blocks: readonly JsonObject[]): unknown {
  if (structured === undefined || structured === null) return undefined;
  const texts = blocks.map(({ text }) => text).filter((text) => typeof text === 'string');
  const said = new Set([...texts, ...blocks].map(fingerprint));
  // Some servers give each item of a list a block of its own.
  const isSaid = (value: unknown): boolean =>
    said.has(fingerprint(value)) ||
    (Array.isArray(value) && value.length > 0 && value.every((item) => said.has(fingerprint(item))));
  if (isSaid(structured)) return undefined;
  if (typeof structured !== 'object') return structured;
  // Others put it in a sentence or a code fence.
  if (withoutSpace(texts.join('')).includes(withoutSpace(JSON.stringify(structured)))) return undefined;
  if (!isObject(structured)) return structured;

  // The data has to be an object, so anything else is wrapped in one, as in {"result": 7}.
  const members = Object.entries(structured);
  const unsaid = members.filter(
    ([, value]) =>
      !(isSaid(value) && (members.length === 1 || JSON.stringify(value).length >= SHORTEST_DROPPED)),
  );
  return unsaid.length > 0 ? Object.fromEntries(unsaid) : undefined;
}
