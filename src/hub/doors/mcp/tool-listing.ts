// One tool as `tools/list` shows it. A strict client rejects the whole list if one entry breaks its rules.
import { RawJson } from '../../../base/json/raw-json.js';
import { isObject, recordOf, type JsonObject } from '../../../base/json/values.js';
import type { Era } from '../../../mcp/eras.js';
import type { Tool } from '../../core/tool.js';
import { danglingReference, subschemasOf } from '../../schema/subschemas.js';
import { ToolSchema } from './sdk-schemas.js';

/** Asks a client to repeat an argument in a header. That is between the hub and the server, so it is removed. */
const HEADER_KEYWORD = 'x-mcp-header';
const FIELD_SCHEMAS = new Map(Object.entries(ToolSchema.shape));
/** `execution` is about tasks, which the hub follows itself. */
const NOT_PASSED_ON = new Set(['name', 'description', 'inputSchema', 'execution']);

const isNameList = (value: unknown): boolean =>
  Array.isArray(value) && value.every((name) => typeof name === 'string');

function isStrict({ type, properties = {}, required = [] }: JsonObject): boolean {
  return (
    type === 'object' &&
    isObject(properties) &&
    Object.values(properties).every(isObject) &&
    isNameList(required)
  );
}

/** Says the same of an object as `schema` does, in the shape that MCP prescribes. */
function madeStrict(schema: JsonObject): JsonObject {
  const properties = Object.entries(isObject(schema.properties) ? schema.properties : {}).map(
    ([name, value]) => [name, isObject(value) ? value : value === false ? { not: {} } : {}] as const,
  );
  const required = isNameList(schema.required) ? schema.required : undefined;
  return { ...schema, type: 'object', properties: Object.fromEntries(properties), required };
}

function inputSchema(raw: RawJson): RawJson {
  const hasHeaders = raw.source.includes(HEADER_KEYWORD);
  const withoutHeaders = (key: string, value: unknown): unknown =>
    key === HEADER_KEYWORD && !isObject(value) ? undefined : value;
  const schema: unknown = JSON.parse(raw.text(), hasHeaders ? withoutHeaders : undefined);
  if (isObject(schema) && isStrict(schema)) return hasHeaders ? RawJson.of(schema) : raw;
  return RawJson.of(madeStrict(recordOf(schema)));
}

function isPassedOn(key: string, value: unknown, era: Era): boolean {
  if (NOT_PASSED_ON.has(key) || FIELD_SCHEMAS.get(key)?.safeParse(value).success === false) return false;
  if (key !== 'outputSchema' || !isObject(value)) return true;
  // Clients compile this one as they list.
  return (
    (era === 'stateless' || isStrict(value)) && danglingReference(value, subschemasOf(value)) === undefined
  );
}

export function toolListing({ definition }: Tool, era: Era): string {
  const { name, description, schema, mcpFields = {} } = definition;
  const fields = Object.entries(mcpFields).filter(([key, value]) => isPassedOn(key, value, era));
  const start = JSON.stringify({ name, description, ...Object.fromEntries(fields) }).slice(0, -1);
  return `${start},"inputSchema":${inputSchema(schema).onOneLine().text()}}`;
}
