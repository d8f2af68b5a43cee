import type { ValidateFunction } from 'ajv';
import { messageOf } from '../core/failure.js';
import type { RawJson } from '../json/raw-json.js';
import { createAjv, dialectsOf, type JsonSchema } from './ajv.js';
import { describeErrors } from './describe-errors.js';

export type Verdict =
  | undefined
  | { readonly fault: 'arguments'; readonly detail: string }
  | { readonly fault: 'schema'; readonly detail: string }
  | { readonly fault: 'cost' };

export type Validator = (args: RawJson) => Verdict;

function compile(schema: JsonSchema): ValidateFunction {
  let firstError: unknown;
  for (const dialect of dialectsOf(schema)) {
    try {
      // An Ajv keeps all that it has compiled, so each schema gets its own. "$async" would make it answer with a promise.
      return createAjv(dialect, 'arguments').compile({ ...schema, $async: false });
    } catch (error) {
      firstError ??= error;
    }
  }
  throw firstError;
}

export function createValidator(schema: JsonSchema): Validator {
  const schemaFault = (error: unknown): Verdict => ({ fault: 'schema', detail: messageOf(error) });
  let validate: ValidateFunction;
  try {
    validate = compile(schema);
  } catch (error) {
    return () => schemaFault(error);
  }
  return (args) => {
    try {
      if (validate(args.parse())) return undefined;
      return { fault: 'arguments', detail: describeErrors(validate.errors!, 'the arguments') };
    } catch (error) {
      // A schema that refers to itself without end overflows the stack.
      return schemaFault(error);
    }
  };
}
