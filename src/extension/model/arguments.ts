import { repairArguments } from './repair-arguments.js';
import { ExactJson } from './exact-json.js';

/**
 * The JSON to send for what a model or a script gave, as text or as a value. It is laid out for reading,
 * since the user approves this very text.
 */
export function argumentsToSend(given: unknown, schema: unknown): string {
  const text = typeof given === 'string' ? given : JSON.stringify(given ?? null);
  const json = new ExactJson();
  const parsed = text.trim() ? json.parse(text) : null;
  if (parsed === undefined) {
    throw new Error(
      'The arguments are not valid JSON. Give them as one JSON object, and call the tool again.',
    );
  }
  return json.stringify(repairArguments(parsed, schema, json), 2);
}
