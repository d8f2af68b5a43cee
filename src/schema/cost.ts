import type { JsonSchema } from './ajv.js';
import { isPointer, resolvePointer } from './references.js';

/** Ajv compiles this many values in a few milliseconds. */
const MAX_CHEAP_VALUES = 400;
/** RE2's own bound on a pattern's repeat counts, multiplied together. */
const MAX_REPEATS = 1000;
const CHANGES_RESOLUTION = new Set(['$id', '$dynamicRef', '$recursiveRef']);

function patternSteps(pattern: string): number {
  const counts = Array.from(pattern.matchAll(/(\d+),?\}/g), (match) => Math.max(Number(match[1]), 1));
  const repeats = counts.reduce((product, count) => product * count, 1);
  return pattern.length * Math.min(repeats, MAX_REPEATS);
}

/**
 * An upper bound on the steps that checking takes for each byte of arguments: the schema's size with its
 * references written out. Infinity for a schema that is large or recursive.
 */
export function stepsPerByte(root: JsonSchema): number {
  let values = 0;
  let steps = 0;
  const visit = (node: unknown): boolean => {
    if (++values > MAX_CHEAP_VALUES) return false;
    if (typeof node !== 'object' || node === null) return true;
    return Object.entries(node).every(([key, value]: [string, unknown]) => {
      if (key === 'patternProperties')
        for (const pattern of Object.keys(value ?? {})) steps += patternSteps(pattern);
      if (typeof value !== 'string') return visit(value);
      if (key === '$ref') return isPointer(value) && visit(resolvePointer(root, value));
      if (key === 'pattern') steps += patternSteps(value);
      return (!CHANGES_RESOLUTION.has(key) || (key === '$id' && node === root)) && visit(value);
    });
  };
  return visit(root) ? values + steps : Infinity;
}
