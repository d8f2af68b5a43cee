// Checked here and not in the hub, which thereby starts without compiling JSON Schema's own schema.
import { RawJson } from '../../../../base/json/raw-json.js';
import { HubError, type ErrorCode } from '../../../../protocol/errors.js';
import { MAX_TIMER_MS, type Limits } from '../../../../protocol/limits.js';
import { toolNameProblem } from '../../../core/definition.js';
import { schemaProblem } from '../../../schema/schema-problem.js';
import type { Description } from '../frames.js';
import { errorText } from './error-text.js';
import type { ToolExports } from './load.js';

function refuse(code: ErrorCode, message: string): never {
  throw new HubError(code, message);
}

function schemaAsJson(schema: unknown): RawJson {
  if (schema === undefined) refuse('INVALID_SCHEMA', 'It exports no "schema". Add one; {} accepts anything.');
  // A zod object's insides would pass for a schema that checks next to nothing.
  if (schema instanceof Object && 'safeParse' in schema) {
    const remedy = 'Export JSON Schema, such as z.toJSONSchema(yourSchema).';
    refuse('INVALID_SCHEMA', `Its "schema" is a zod object. ${remedy}`);
  }
  try {
    return RawJson.of(schema);
  } catch (error) {
    refuse('INVALID_SCHEMA', `Its "schema" is not JSON (${errorText(error)}). Use a plain object.`);
  }
}

export function describe(tool: ToolExports, limits: Limits): Description {
  const { name } = tool;
  const description = tool.description ?? '';
  const timeoutMs = (tool.timeoutMs ?? undefined) as number | undefined;
  if (typeof name !== 'string') refuse('INVALID_NAME', `It exports no "name". Add one, such as 'my_tool'.`);
  if (typeof description !== 'string') refuse('INVALID_HANDLER', 'Its "description" is not text. Quote it.');
  if (
    timeoutMs !== undefined &&
    !(Number.isInteger(timeoutMs) && timeoutMs > 0 && timeoutMs <= MAX_TIMER_MS)
  ) {
    refuse('INVALID_HANDLER', `Make its "timeoutMs" a whole number from 1 to ${MAX_TIMER_MS}.`);
  }
  const stateful = tool.stateful ?? false;
  if (typeof stateful !== 'boolean') refuse('INVALID_HANDLER', 'Make its "stateful" true, or leave it out.');
  const schema = schemaAsJson(tool.schema);
  const problem = toolNameProblem(name) ?? schemaProblem(schema, limits);
  if (problem) refuse(problem.code, problem.message);
  return { name, description, schemaText: schema.text(), timeoutMs, stateful: stateful || undefined };
}
