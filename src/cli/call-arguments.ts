import { resolvePointer } from '../base/json/pointer.js';
import { isObject, parseJson, type JsonObject } from '../base/json/values.js';
import { CommandError, EXIT_USAGE } from './command-error.js';

const isJson = (text: string): boolean => parseJson(text) !== undefined;

/** `name=007` stays text for a string field. For any other, JSON is taken as typed, digit for digit. */
function valueJson(typed: string, takesText: boolean): string {
  return !takesText && isJson(typed) ? typed : JSON.stringify(typed);
}

function acceptsText(field: unknown, root: JsonObject, depth: number = 0): boolean {
  if (!isObject(field) || depth > 8) return false;
  const { type, enum: choices, const: constant, $ref, anyOf, oneOf, allOf } = field;
  const target = typeof $ref === 'string' ? resolvePointer(root, $ref) : undefined;
  return (
    [type].flat().includes('string') ||
    [choices, constant].flat().some((choice) => typeof choice === 'string') ||
    [target, anyOf, oneOf, allOf].flat().some((branch) => acceptsText(branch, root, depth + 1))
  );
}

function hint({ properties }: JsonObject): string {
  const keys = Object.keys(properties ?? {}).map((key) => `${key}=…`);
  return `${keys.length > 0 ? `This tool takes ${keys.join(' ')}. ` : ''}Put quotes around a value that has spaces.`;
}

/** The JSON text of a call's arguments, from one JSON object or from `key=value` words. */
export async function argumentsFromWords(
  words: readonly string[],
  loadSchema: () => Promise<JsonObject>,
): Promise<string> {
  if (words.length === 0) return '{}';
  if (/^\s*'?\{/.test(words[0]!)) {
    if (words.length === 1 && isJson(words[0]!)) return words[0]!;
    const remedy = 'Some shells remove quotes, so key=value is safer, as in: notation=2d6';
    throw new CommandError(`The arguments are not one valid JSON object. ${remedy}`, EXIT_USAGE);
  }
  const schema = await loadSchema();
  const fields = new Map<string, string>();
  for (const word of words) {
    const [, key, typed] = /^([^=]+)=(.*)$/s.exec(word) ?? [];
    if (key === undefined) {
      throw new CommandError(`"${word}" is not key=value. ${hint(schema)}`, EXIT_USAGE);
    }
    if (fields.has(key))
      throw new CommandError(`"${key}" is given twice. Write a list as ${key}=[1,2].`, EXIT_USAGE);
    const field = (schema.properties as JsonObject | undefined)?.[key] ?? schema.additionalProperties;
    fields.set(key, `${JSON.stringify(key)}:${valueJson(typed!, acceptsText(field, schema))}`);
  }
  return `{${[...fields.values()].join(',')}}`;
}
