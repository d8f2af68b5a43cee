import type { Ajv } from 'ajv';
import type { RawJson } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';
import type { Failure } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import { createAjv, dialectsOf, type Dialect } from './ajv.js';
import { describeErrors } from './describe-errors.js';
import { backtrackingMatcher, linearMatcher } from './patterns.js';
import { danglingReference, subschemasOf } from './subschemas.js';

const META_SCHEMAS: Record<Dialect, string> = {
  'draft-07': 'http://json-schema.org/draft-07/schema',
  '2020-12': 'https://json-schema.org/draft/2020-12/schema',
};
const checkers: Partial<Record<Dialect, Ajv>> = {};

const quoted = (text: string): string => JSON.stringify(text.slice(0, 200));

function dialectProblem(schema: JsonObject): string | undefined {
  let problem: string | undefined;
  for (const dialect of dialectsOf(schema)) {
    const checker = (checkers[dialect] ??= createAjv(dialect, { meta: true }));
    if (checker.validate(META_SCHEMAS[dialect], schema)) return undefined;
    problem ??= describeErrors(checker.errors!.slice(0, 1), 'it');
  }
  return problem;
}

function problemIn(raw: RawJson, { maxSchemaBytes }: Limits): string | undefined {
  if (!raw.isObject) return 'it must be an object, such as {"type": "object"}';
  if (raw.size > maxSchemaBytes) return `it is over ${maxSchemaBytes} bytes (limits.maxSchemaBytes)`;
  const schema = raw.parse() as JsonObject;
  const subschemas = subschemasOf(schema);
  const reference = danglingReference(schema, subschemas);
  if (reference !== undefined) return `the "$ref" ${quoted(reference)} is not inside it`;
  for (const { pattern, enum: choices } of subschemas) {
    if (Array.isArray(choices) && choices.length === 0) return 'an "enum" has no values';
    if (typeof pattern === 'string' && !backtrackingMatcher(pattern) && !linearMatcher(pattern)) {
      return `the "pattern" ${quoted(pattern)} is not a regular expression`;
    }
  }
  return dialectProblem(schema);
}

/** Checks a provider's or module's schema in linear time. Compiling is left to the tool's first call. */
export function schemaProblem(raw: RawJson, limits: Limits): Failure | undefined {
  const problem = problemIn(raw, limits);
  if (problem === undefined) return undefined;
  return {
    code: 'INVALID_SCHEMA',
    message: `The tool's JSON Schema is not valid: ${problem}. Correct the schema.`,
  };
}
