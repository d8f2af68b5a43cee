// An MCP server's prompts, between a script and the hub.
import { isObject, listOf, type JsonObject } from '../../base/json/values.js';
import { ExactJson } from './exact-json.js';
import { renderResult } from './render-result.js';

/** A prompt takes only texts, so any other value goes as it was written. `argsJson` is an object. */
export function promptArguments(argsJson: string): Record<string, string> {
  const json = new ExactJson();
  const entries = Object.entries(json.parse(argsJson) as JsonObject).map(([name, value]) => {
    const written = json.stringify(value);
    return [name, written.startsWith('"') ? (value as string) : written] as const;
  });
  return Object.fromEntries(entries);
}

/** Messages are named for their roles only where not all are the user's. */
export function promptText(messages: unknown): string {
  const all = listOf(messages).filter(isObject);
  const isDialogue = all.some(({ role }) => role !== 'user');
  const textOf = ({ role, content }: JsonObject): string =>
    (isDialogue ? `${String(role)}: ` : '') + renderResult({ content: [content].flat() }).text;
  return all.map(textOf).join('\n\n');
}
