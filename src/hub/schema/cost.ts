// What checking arguments against a schema will take.
import { isPointer, resolvePointer } from '../../base/json/pointer.js';
import { STAND_IN_LENGTH } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';

/** Ajv compiles this many values in a few milliseconds. */
const MAX_CHEAP_VALUES = 400;
/** RE2's own bound on a pattern's repeat counts, multiplied together. */
const MAX_REPEATS = 1000;
const CHANGES_RESOLUTION = new Set(['$id', '$dynamicRef', '$recursiveRef']);
const PARSING_STEPS_PER_VALUE = 8;
const PARSING_STEPS_PER_BYTE = 1 / 8;
/** The keywords, other than patterns, that read inside strings. */
const STEPS_PER_BYTE = new Map([
  ['minLength', 0.5],
  ['maxLength', 0.5],
  ['uniqueItems', 8],
]);

function patternSteps(pattern: string): number {
  const counts = Array.from(pattern.matchAll(/(\d+),?\}/g), (match) => Math.max(Number(match[1]), 1));
  const repeats = counts.reduce((product, count) => product * count, 1);
  return pattern.length * Math.min(repeats, MAX_REPEATS);
}

/** Upper bounds on the steps that checking takes, for each value and each byte of the arguments. */
export interface Cost {
  readonly perValue: number;
  readonly perByte: number;
}

/** Counts the schema with its references written out. Undefined for one that is large or recursive. */
export function costOf(root: JsonObject): Cost | undefined {
  let values = 0;
  let steps = PARSING_STEPS_PER_BYTE;
  const visit = (node: unknown): boolean => {
    if (++values > MAX_CHEAP_VALUES) return false;
    if (typeof node !== 'object' || node === null) return true;
    return Object.entries(node).every(([key, value]: [string, unknown]) => {
      if (key === 'patternProperties')
        for (const pattern of Object.keys(value ?? {})) steps += patternSteps(pattern);
      steps += STEPS_PER_BYTE.get(key) ?? 0;
      if (typeof value !== 'string') return visit(value);
      if (key === '$ref') return isPointer(value) && visit(resolvePointer(root, value));
      if (key === 'pattern') steps += patternSteps(value);
      return (!CHANGES_RESOLUTION.has(key) || (key === '$id' && node === root)) && visit(value);
    });
  };
  return visit(root) ? { perValue: values + PARSING_STEPS_PER_VALUE, perByte: steps } : undefined;
}

const READ_INSIDE = new Set(['minLength', 'maxLength', 'pattern', 'uniqueItems']);
const COMPARE = new Set(['const', 'enum']);

/**
 * False only if the schema can tell no long string from another, nor from a stand-in. Every key is taken for a
 * keyword, since a "$ref" can make a schema of any part.
 */
export function readsLongStrings(schema: JsonObject): boolean {
  const visit = (node: unknown, isCompared: boolean): boolean => {
    if (typeof node === 'string') return isCompared && node.length >= STAND_IN_LENGTH;
    if (typeof node !== 'object' || node === null) return false;
    return Object.entries(node).some(
      ([key, value]) => READ_INSIDE.has(key) || visit(value, isCompared || COMPARE.has(key)),
    );
  };
  return visit(schema, false);
}
