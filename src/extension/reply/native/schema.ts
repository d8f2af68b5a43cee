// Takes out of a tool's schema what only some providers refuse. Other extensions' schemas come here as they are.
import { isObject, listOf, type JsonObject } from '../../../base/json/values.js';
import { describe } from '../../model/schema-notes.js';
import { isBy, type Provider } from './provider.js';

/** Grok refuses these, and Gemini refuses counts that add up to about 960 over all tools. */
const COUNT = /^(min|max)(Length|Items|Contains)$/;
const GOOGLE_KEYWORD = /^(type|description|nullable|enum|properties|required|items|minimum|maximum)$/;
const TELLS_NOTHING = /^(\$schema|\$id|title|additionalProperties)$/;

type Mend = (schema: JsonObject) => JsonObject;

/** Mends the innermost schemas first. */
function throughout(schema: JsonObject, mend: Mend): JsonObject {
  const inner = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(inner);
    return isObject(value) ? throughout(value, mend) : value;
  };
  const entries = Object.entries(schema).map(([key, value]) => {
    if (/^(items|prefixItems|additionalProperties|(any|one|all)Of)$/.test(key)) return [key, inner(value)];
    if (!/^(properties|\$defs|definitions)$/.test(key) || !isObject(value)) return [key, value];
    return [key, Object.fromEntries(Object.entries(value).map(([name, part]) => [name, inner(part)]))];
  });
  return mend(Object.fromEntries(entries) as JsonObject);
}

/** The model still learns of a refused keyword, from the description. */
function inWords(schema: JsonObject, isRefused: (keyword: string) => boolean): JsonObject {
  const entries = Object.entries(schema);
  const notes = entries
    .filter(([key]) => isRefused(key) && !TELLS_NOTHING.test(key))
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return {
    ...Object.fromEntries(entries.filter(([key]) => !isRefused(key))),
    ...(notes.length > 0 && describe([schema.description, `(${notes.join(', ')})`])),
  };
}

function googleBranch(schema: JsonObject): JsonObject {
  const isEnum = listOf(schema.enum).every((value) => value && typeof value === 'string');
  const typed = { type: schema.properties ? 'object' : 'string', ...schema };
  const filled = typed.type === 'array' && !schema.items ? { ...typed, items: { type: 'string' } } : typed;
  return inWords(filled, (key) => !GOOGLE_KEYWORD.test(key) || (key === 'enum' && !isEnum));
}

/** Vertex has `nullable` in place of a null type, and takes nothing beside `anyOf`. */
function forGoogle(schema: JsonObject): JsonObject {
  if (schema.properties && schema.type === 'object') return googleBranch(schema);
  const { anyOf, oneOf, type, description, ...shared } = schema;
  const union = listOf(anyOf ?? oneOf).filter(isObject);
  const options = union.length > 0 ? union : [type].flat().map((one) => (one ? { type: one } : {}));
  const branches = options.flatMap((option: JsonObject) => listOf(option.anyOf ?? [option]).filter(isObject));
  const others = branches.filter((branch) => branch.type !== 'null');
  // Left for the schema around it, which may be a union.
  if (others.length === 0) return schema;
  const mended = others.map((branch, index) =>
    googleBranch({
      ...shared,
      ...branch,
      ...describe([index === 0 && description, branch.description]),
      ...(others.length < branches.length && { nullable: true }),
    }),
  );
  return mended.length === 1 ? mended[0]! : { anyOf: mended };
}

const withoutNullType: Mend = (schema) =>
  schema.type === 'null'
    ? { type: 'string', nullable: true, ...describe([schema.description, 'Always null']) }
    : schema;

export function schemaFor(parameters: JsonObject, provider: Provider): JsonObject {
  const schema = { type: 'object', properties: {}, ...parameters };
  if (isBy(provider, 'google')) return throughout(throughout(schema, forGoogle), withoutNullType);
  if (isBy(provider, 'xai')) return throughout(schema, (part) => inWords(part, (key) => COUNT.test(key)));
  return schema;
}
