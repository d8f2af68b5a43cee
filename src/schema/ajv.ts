import { createRequire } from 'node:module';
import { Ajv, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import type * as Re2 from 're2js';

export type JsonSchema = Readonly<Record<string, unknown>>;
export type Dialect = 'draft-07' | '2020-12';

/** The dialects to try, in order. A schema that names none may be written in either. */
export function dialectsOf({ $schema }: JsonSchema): Dialect[] {
  if (typeof $schema === 'string' && /draft-0\d|2019-09/.test($schema)) return ['draft-07'];
  return typeof $schema === 'string' && $schema.includes('2020-12') ? ['2020-12'] : ['2020-12', 'draft-07'];
}

/** RE2 matches in linear time. A pattern beyond it, such as one with a lookahead, is skipped. */
function linearRegExp(pattern: string): { test(text: string): boolean; toString(): string } {
  // Loaded on first use: it is large, and most schemas have no pattern.
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
  // Ajv tells patterns apart by this text.
  const toString = (): string => pattern;
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text) => compiled.test(text), toString };
  } catch {
    return { test: () => true, toString };
  }
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([first], [second]) => (first < second ? -1 : 1)));
}

function hasNoRepeats(isRequired: boolean, items: unknown[]): boolean {
  return (
    !isRequired || new Set(items.map((item) => JSON.stringify(item, withSortedKeys))).size === items.length
  );
}

/** `purpose` says whether it will check arguments against a schema, or a schema against its dialect. */
export function createAjv(dialect: Dialect, purpose: 'arguments' | 'schemas'): Ajv {
  const options: Options = {
    strict: false,
    logger: false,
    validateFormats: false,
    validateSchema: false,
    ownProperties: true,
    // So that 0.07 is a multiple of 0.01, as it is in JSON's decimals.
    multipleOfPrecision: 9,
    meta: purpose === 'schemas',
    code:
      purpose === 'arguments'
        ? { regExp: Object.assign(linearRegExp, { code: 're2' }) }
        : { optimize: false },
  };
  const ajv = dialect === '2020-12' ? new Ajv2020(options) : new Ajv(options);
  // Ajv refuses draft-04's "id", and its own "uniqueItems" compares every pair.
  return ajv
    .removeKeyword('id')
    .removeKeyword('uniqueItems')
    .addKeyword({
      keyword: 'uniqueItems',
      type: 'array',
      schemaType: 'boolean',
      errors: false,
      error: { message: 'must not have duplicate items' },
      validate: hasNoRepeats,
    });
}
