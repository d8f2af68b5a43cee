import type { Options, ValidateFunction } from 'ajv';
import { messageOf } from '../../base/errors.js';
import type { RawJson } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';
import { createAjv, dialectsOf } from './ajv.js';
import { readsLongStrings } from './cost.js';
import { describeErrors } from './describe-errors.js';
import { lostInParsing } from './lost-in-parsing.js';
import { backtrackingMatcher, linearMatcher, type Matcher } from './patterns.js';
import { subschemasOf } from './subschemas.js';

export type Verdict =
  | undefined
  | { readonly fault: 'arguments'; readonly detail: string }
  | { readonly fault: 'schema'; readonly detail: string }
  | { readonly fault: 'cost' };

export type Validator = (args: RawJson) => Verdict;

/** `timed` is for a caller that can stop a check which runs too long. */
type Setting = 'inline' | 'timed';

/** To stop at the first error, Ajv nests its code a level for each property. Too many overflow the stack. */
const MAX_NESTED_SCHEMAS = 400;

function matcherFor(pattern: string, setting: Setting): Matcher {
  const matcher = linearMatcher(pattern) ?? (setting === 'timed' ? backtrackingMatcher(pattern) : undefined);
  if (!matcher) throw new Error(`${JSON.stringify(pattern.slice(0, 200))} is not a regular expression`);
  return matcher;
}

/** Alters `schema`. Throws if it cannot be compiled. */
function compile(schema: JsonObject, setting: Setting): ValidateFunction {
  const subschemas = subschemasOf(schema);
  for (const subschema of subschemas) {
    // Neither is JSON Schema. Ajv would answer the first with a promise, and refuse the second.
    delete subschema.$async;
    if (subschema.type === undefined) delete subschema.nullable;
  }
  const regExp = Object.assign((pattern: string) => matcherFor(pattern, setting), { code: 'matcher' });
  const options: Options = {
    meta: false,
    passContext: true,
    allErrors: subschemas.length > MAX_NESTED_SCHEMAS,
    code: { regExp },
  };
  let firstError: unknown;
  for (const dialect of dialectsOf(schema)) {
    try {
      // An Ajv keeps all that it has compiled, so each schema gets its own.
      return createAjv(dialect, options).compile(schema);
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError;
}

export const schemaFault = (error: unknown): Verdict => ({ fault: 'schema', detail: messageOf(error) });

/** Throws if the schema cannot be compiled for this setting. */
export function createValidator(raw: RawJson, setting: Setting): Validator {
  const schema = raw.parse() as JsonObject;
  const validate = compile(schema, setting);
  const needsWhole = readsLongStrings(schema);
  return (args) => {
    try {
      const value = needsWhole ? args.parse() : args.parseOutline();
      const detail = validate.call(args, value)
        ? lostInParsing(args, value, raw, validate)
        : describeErrors(validate.errors!, 'the arguments');
      return detail === undefined ? undefined : { fault: 'arguments', detail };
    } catch (error) {
      // A schema that refers to itself without end overflows the stack.
      return schemaFault(error);
    }
  };
}
