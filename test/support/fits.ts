// tap's `match` takes any array for [], any object for {}, and "never ran" for 'ran'. This check does not.
import type { Test } from 'tap';

const TYPES = new Map<unknown, (value: unknown) => boolean>([
  [String, (value) => typeof value === 'string'],
  [Number, (value) => typeof value === 'number'],
  [Boolean, (value) => typeof value === 'boolean'],
  [Array, Array.isArray],
]);

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** `actual` cut down to what `pattern` asks about, with each wildcard that holds put in its value's place. */
function narrowed(actual: unknown, pattern: unknown): unknown {
  if (pattern instanceof RegExp) return typeof actual === 'string' && pattern.test(actual) ? pattern : actual;
  if (typeof pattern === 'function') {
    return (TYPES.get(pattern)?.(actual) ?? actual instanceof pattern) ? pattern : actual;
  }
  if (!isRecord(pattern) || !isRecord(actual)) return actual;
  if (Array.isArray(pattern)) {
    return Array.isArray(actual) ? actual.map((item, index) => narrowed(item, pattern[index])) : actual;
  }
  const keys = Object.keys(pattern);
  if (keys.length === 0) return actual;
  return Object.fromEntries(keys.map((key) => [key, narrowed(actual[key], pattern[key])]));
}

/**
 * An object may have more keys than the pattern, unless that is {}. A regular expression or a constructor stands
 * for any value of its kind. All else must be equal, the length of an array too.
 */
export function fits(t: Test, actual: unknown, pattern: unknown, message = 'fits the pattern'): boolean {
  t.currentAssert = fits as () => unknown;
  return t.strictSame(narrowed(actual, pattern), pattern, message);
}

/** A pattern for any text that has `part` in it. */
export const containing = (part: string) => new RegExp(part.replace(/[^\w\s]/g, '\\$&'));
