// Stand-ins for two of Ajv's own keywords.
import { str, type FuncKeywordDefinition } from 'ajv';
import type { RawJson } from '../../base/json/raw-json.js';
import { decimalOf, isMultiple, longNumbersIn, MAX_ALIKE } from './written-numbers.js';

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([first], [second]) => (first < second ? -1 : 1)));
}

/** Ajv's compares every pair. */
const uniqueItems: FuncKeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  schemaType: 'boolean',
  errors: false,
  error: { message: 'must not have duplicate items' },
  validate: (isRequired: boolean, items: unknown[]) =>
    !isRequired || new Set(items.map((item) => JSON.stringify(item, withSortedKeys))).size === items.length,
};

/** Ajv's finds that 0.07 is no multiple of 0.01, as in binary it is not. `this` is the arguments' text. */
const multipleOf: FuncKeywordDefinition = {
  keyword: 'multipleOf',
  type: 'number',
  schemaType: 'number',
  errors: false,
  error: { message: ({ schemaCode }) => str`must be a multiple of ${schemaCode}` },
  validate(this: RawJson, divisor: number, value: number) {
    if (!Number.isInteger(divisor)) {
      const quotient = value / divisor;
      return Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * Math.abs(quotient);
    }
    const isRounded = Number.isFinite(value) && Math.abs(value) > Number.MAX_SAFE_INTEGER;
    if (!isRounded || divisor === 0) return value % divisor === 0;
    const alike = longNumbersIn(this).get(value) ?? [];
    return alike.length <= MAX_ALIKE && alike.every((exact) => isMultiple(exact, decimalOf(`${divisor}`)));
  },
};

export const REPLACED_KEYWORDS: Readonly<Record<string, FuncKeywordDefinition>> = { uniqueItems, multipleOf };
