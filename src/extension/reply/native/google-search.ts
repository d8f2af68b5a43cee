// Gemini takes no Google search beside tools. So the search becomes a tool, which asks Gemini without the others.
import { isObject, parseJson, type JsonObject } from '../../../base/json/values.js';
import type { Definition } from '../transcript.js';

export const GOOGLE_SEARCH: Definition = {
  name: 'google_search',
  description: 'Searches the web with Google, and sums up what it finds.',
  parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
};

/** Thinking counts too, and the user's length for a reply may be short. */
const ANSWER_TOKENS = 4096;

export const wantsGoogleSearch = (template: JsonObject): boolean =>
  template.enable_web_search === true &&
  /^(makersuite|vertexai)$/.test(String(template.chat_completion_source));

/** The request to SillyTavern's server for a call with these arguments. */
export function googleSearchBody(template: JsonObject, args: string): JsonObject {
  const given = parseJson(args);
  const query = isObject(given) ? given.query : given;
  if (typeof query !== 'string' || !query.trim()) throw new Error('Give what to search for as "query".');
  return {
    ...template,
    messages: [{ role: 'user', content: `Search the web, and report briefly what you find: ${query}` }],
    max_tokens: ANSWER_TOKENS,
    stream: false,
    stop: undefined,
    tools: undefined,
  };
}
