// The process that runs costly checks. Whatever one does to time or memory, it does here.
import { createContext, Script } from 'node:vm';
import { RawJson, type Text } from '../../base/json/raw-json.js';
import { createValidator, schemaFault, type Validator, type Verdict } from './validator.js';

export interface CheckOrder {
  readonly schema: Text;
  readonly args: Text;
}

const TIME_LIMIT_MS = 3000;
/** Plain checks of large arguments, and compiling a large schema, need time in proportion. */
const MS_PER_ARGUMENT_MIB = 250;
const MS_PER_SCHEMA_MIB = 10_000;
const MAX_CACHED_SCHEMAS = 100;

const validators = new Map<string, Validator>();

function validatorOf(schemaText: string): Validator {
  try {
    return createValidator(new RawJson(schemaText), 'timed');
  } catch (error) {
    return () => schemaFault(error);
  }
}

function check({ schema, args }: CheckOrder): Verdict {
  const schemaText = schema.toString();
  if (validators.size >= MAX_CACHED_SCHEMAS) validators.clear();
  const validator = validators.get(schemaText) ?? validatorOf(schemaText);
  validators.set(schemaText, validator);
  return validator(new RawJson(args));
}

// Only a script can be given a timeout. With it, this process cannot outlive a killed hub for long.
const scope = createContext({ check, order: undefined });
const script = new Script('check(order)');

function checkInTime(order: CheckOrder): Verdict {
  scope.order = order;
  const extraMs =
    (MS_PER_ARGUMENT_MIB * order.args.length + MS_PER_SCHEMA_MIB * order.schema.length) / 2 ** 20;
  const timeout = TIME_LIMIT_MS + Math.round(extraMs);
  try {
    return script.runInContext(scope, { timeout }) as Verdict;
  } catch {
    return { fault: 'cost' };
  } finally {
    scope.order = undefined;
  }
}

process.on('message', (order: CheckOrder) => process.send?.({ verdict: checkInTime(order) }));
// Ctrl+C reaches the whole process group, and the hub's last calls may still need checks.
process.on('SIGINT', () => {});
