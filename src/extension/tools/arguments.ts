import { isObject, parseJson } from '../../model/json-value.js';
import { repairArguments } from '../../model/repair-arguments.js';

const STRING_OR_LONG_INTEGER = /"(?:[^"\\]|\\.)*"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;

/**
 * The JSON to send for what a model or a script gave, as text or as a value. It is laid out for reading,
 * since the user approves this very text.
 */
export function argumentsJson(given: unknown, schema: unknown): string {
  const text = typeof given === 'string' ? given : JSON.stringify(given ?? null);
  const parsed = text.trim() ? parseJson(text) : null;
  if (parsed === undefined) {
    throw new Error(
      'The arguments are not valid JSON. Give them as one JSON object, and call the tool again.',
    );
  }
  const repaired = repairArguments(parsed, schema);
  return withDigitsOf(text, JSON.stringify(repaired, null, 2));
}

/** Parsing rounds an integer past 2^53, and a rounded id names something else. */
function withDigitsOf(original: string, json: string): string {
  const exact = new Map<string, string[]>();
  for (const [token] of original.matchAll(STRING_OR_LONG_INTEGER)) {
    if (token.startsWith('"')) continue;
    const rounded = String(Number(token));
    if (!exact.get(rounded)?.push(token)) exact.set(rounded, [token]);
  }
  return json.replace(STRING_OR_LONG_INTEGER, (token) => exact.get(token)?.shift() ?? token);
}

/** Providers refuse a whole prompt whose history has a call with anything but an object. */
export const storableArguments = (text: string): string => (isObject(parseJson(text)) ? text : '{}');
