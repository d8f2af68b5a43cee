// The difference between two JSON values, which is all that a chat keeps of a change.
// JSON Patch has no way to say that a list has shifted or that a long text has grown, and stories do both often.
import { isObject, listOf, recordOf, type JsonObject } from '../../base/json/values.js';

/** A stretch of the old list or text that stays. */
type Kept = [start: number, length: number];

export type Patch =
  | { set: unknown }
  /** `null` removes a key. */
  | { keys: Record<string, Patch | null> }
  /** The new list. An item with `at` is that of the old list, changed. */
  | { items: (Kept | (Patch & { at?: number }))[] }
  /** The new text, and the length of the old. */
  | { text: (Kept | string)[]; of: number };

/** A line, a clause, or a piece of one. */
const PHRASE = /[^\n,.;。]{0,63}[^]/gu;
const MAX_DEPTH = 128;

const json = (value: unknown): string => JSON.stringify(value);

/** For each new piece, where the old had it, if it did. None is used twice. */
function match(old: readonly string[], now: readonly string[]): (number | undefined)[] {
  const places = new Map<string, number[]>();
  for (let at = old.length - 1; at >= 0; at--) {
    if (!places.has(old[at]!)) places.set(old[at]!, []);
    places.get(old[at]!)!.push(at);
  }
  const used = new Set<number>();
  let expected = 0;
  return now.map((piece, index) => {
    const candidates = places.get(piece) ?? [];
    while (used.has(candidates.at(-1)!)) candidates.pop();
    // Where pieces repeat, one that was changed in place must not take the place of a later one.
    const isChangedInPlace = candidates.length > 1 && old[expected + 1] === now[index + 1];
    const isInPlace = old[expected] === piece && !used.has(expected);
    const at = isInPlace ? expected : isChangedInPlace ? undefined : candidates.at(-1);
    if (at !== undefined) used.add(at);
    expected = (at ?? expected) + 1;
    return at;
  });
}

function keep(parts: unknown[], start: number, length: number): void {
  const last = parts.at(-1);
  if (Array.isArray(last) && last[0] + last[1] === start) last[1] += length;
  else parts.push([start, length]);
}

function diffText(old: string, now: string): Patch {
  const [before, after] = [old.match(PHRASE) ?? [], now.match(PHRASE) ?? []];
  let end = 0;
  const starts = before.map(({ length }) => (end += length) - length);
  const text: (Kept | string)[] = [];
  for (const [index, at] of match(before, after).entries()) {
    const piece = after[index]!;
    if (at !== undefined) keep(text, starts[at]!, piece.length);
    else text.push(typeof text.at(-1) === 'string' ? String(text.pop()) + piece : piece);
  }
  return { text, of: old.length };
}

function diffList(old: readonly unknown[], now: readonly unknown[]): Patch {
  const places = match(old.map(json), now.map(json));
  const used = new Set(places);
  const items: Extract<Patch, { items: unknown }>['items'] = [];
  let at = -1;
  for (const [index, place] of places.entries()) {
    at = place ?? at + 1;
    const isNew = place === undefined && (at >= old.length || used.has(at));
    const patch = isNew ? { set: now[index] } : place === undefined && diff(old[at], now[index]);
    if (patch) items.push('set' in patch ? patch : { ...patch, at });
    else keep(items, at, 1);
    used.add(at);
  }
  return { items };
}

function diffObject(old: JsonObject, now: JsonObject): Patch | undefined {
  const gone = Object.keys(old).filter((key) => !Object.hasOwn(now, key));
  const keys = Object.entries(now)
    .map(([key, value]) => [key, Object.hasOwn(old, key) ? diff(old[key], value) : { set: value }] as const)
    .filter(([, patch]) => patch);
  const all = [...gone.map((key) => [key, null] as const), ...keys];
  return all.length > 0 ? { keys: Object.fromEntries(all) as Record<string, Patch | null> } : undefined;
}

/** Undefined if they are the same. */
export function diff(old: unknown, now: unknown): Patch | undefined {
  if (isObject(old) && isObject(now)) return diffObject(old, now);
  const whole = json(now);
  if (json(old) === whole) return undefined;
  let patch: Patch | undefined;
  if (typeof old === 'string' && typeof now === 'string') patch = diffText(old, now);
  if (Array.isArray(old) && Array.isArray(now)) patch = diffList(old, now);
  return patch && json(patch).length < whole.length ? patch : { set: now };
}

function stretch([start, length]: unknown[]): [start: number, end: number] {
  const isCount = (value: unknown): value is number => Number.isInteger(value) && Number(value) >= 0;
  return isCount(start) && isCount(length) ? [start, start + length] : [0, 0];
}

function applyToText(old: string, parts: readonly unknown[]): string {
  let left = old.length;
  const pieces = parts.map((part) => {
    if (!Array.isArray(part)) return typeof part === 'string' ? part : '';
    const piece = old.slice(...stretch(part)).slice(0, left);
    left -= piece.length;
    return piece;
  });
  return pieces.join('');
}

function applyToList(old: unknown[], parts: readonly unknown[], depth: number): unknown[] {
  const list: unknown[] = [];
  let left = old.length;
  const take = (at: number): unknown => {
    const item = old[at];
    old[at] = undefined;
    return item;
  };
  for (const part of parts) {
    if (Array.isArray(part)) {
      const [start, end] = stretch(part);
      for (let at = start; at < Math.min(end, old.length) && left-- > 0; at++) list.push(take(at));
    } else if (isObject(part)) {
      const [at] = stretch([part.at, 1]);
      list.push(apply(part.at === at && at < old.length ? take(at) : undefined, part, depth));
    }
  }
  return list.filter((item) => item !== undefined);
}

function applyToObject(object: Record<string, unknown>, keys: JsonObject, depth: number): object {
  for (const [key, patch] of Object.entries(keys)) {
    const old = Object.hasOwn(object, key) ? object[key] : undefined;
    const value = patch === null ? undefined : apply(old, patch, depth);
    if (value === undefined) delete object[key];
    else if (key !== '__proto__') object[key] = value;
    // Assigning to `__proto__` would change the object's prototype.
    else Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  }
  return object;
}

export function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels <= 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/**
 * Uses up `old`, and shares nothing with `patch`. A chat file may come from anyone, so this takes any patch, and
 * ignores what does not fit. Nothing old is used twice, so the result is never larger than the two together.
 */
export function apply(old: unknown, patch: unknown, depth: number = 0): unknown {
  if (!isObject(patch) || depth > MAX_DEPTH) return old;
  if ('set' in patch) {
    if (typeof patch.set !== 'object') return patch.set;
    return isDeeperThan(MAX_DEPTH, patch.set) ? old : structuredClone(patch.set);
  }
  if (isObject(patch.keys)) return applyToObject(recordOf(old), patch.keys, depth + 1);
  if (patch.items) return applyToList(Array.isArray(old) ? old : [], listOf(patch.items), depth + 1);
  return typeof old === 'string' && old.length === patch.of ? applyToText(old, listOf(patch.text)) : old;
}
