import { Ajv, str, type FuncKeywordDefinition, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type { RawJson } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';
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

const REPLACED_KEYWORDS: Readonly<Record<string, FuncKeywordDefinition>> = { uniqueItems, multipleOf };

export type Dialect = 'draft-07' | '2020-12';

/** The dialects to try, in order. A schema that names neither may be written in either. */
export function dialectsOf({ $schema }: JsonObject): Dialect[] {
  if (typeof $schema === 'string' && /draft-0\d/.test($schema)) return ['draft-07'];
  return typeof $schema === 'string' && $schema.includes('2020-12') ? ['2020-12'] : ['2020-12', 'draft-07'];
}

export function createAjv(dialect: Dialect, { code, ...particular }: Options): Ajv {
  const options: Options = {
    strict: false,
    logger: false,
    validateFormats: false,
    validateSchema: false,
    ownProperties: true,
    // Ajv's optimiser takes longer than it ever saves.
    code: { optimize: false, ...code },
    ...particular,
  };
  const ajv = dialect === '2020-12' ? new Ajv2020(options) : new Ajv(options);
  for (const [name, keyword] of Object.entries(REPLACED_KEYWORDS))
    ajv.removeKeyword(name).addKeyword(keyword);
  // Ajv refuses a schema with draft-04's "id".
  return ajv.removeKeyword('id');
}
