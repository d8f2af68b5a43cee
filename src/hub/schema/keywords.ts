// Stand-ins for two of Ajv's own keywords.
import { str, type FuncKeywordDefinition } from 'ajv';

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

/** Ajv's finds that 0.07 is no multiple of 0.01, as in binary it is not. */
const multipleOf: FuncKeywordDefinition = {
  keyword: 'multipleOf',
  type: 'number',
  schemaType: 'number',
  errors: false,
  error: { message: ({ schemaCode }) => str`must be a multiple of ${schemaCode}, and below 2^53` },
  validate(divisor: number, value: number) {
    const quotient = value / divisor;
    // Past 2^53 the last digits have been rounded away.
    if (divisor > 1 && Math.abs(value) > Number.MAX_SAFE_INTEGER) return false;
    if (Number.isInteger(divisor)) return value % divisor === 0;
    return Math.abs(quotient - Math.round(quotient)) <= 2 * Number.EPSILON * Math.abs(quotient);
  },
};

export const REPLACED_KEYWORDS: Readonly<Record<string, FuncKeywordDefinition>> = { uniqueItems, multipleOf };
