// The resources that results link to, and the tool with which a model reads one.
import { isObject, listOf } from '../../base/json/values.js';
import type { Definition } from './transcript.js';

/** The chat keeps a call's links. */
const MOST_LINKS = 100;
const LONGEST_URI = 2048;

export const READ_LINK: Definition = {
  name: 'read_link',
  description: 'Reads a "Resource link" that a result gave.',
  parameters: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
};

/** Only MCP's own blocks count. A text that looks like a link may come from any web page. */
export function linksIn(result: unknown): string[] | undefined {
  const uris = listOf(isObject(result) && result.content)
    .flatMap((block) => (isObject(block) && block.type === 'resource_link' ? [block.uri] : []))
    .filter((uri): uri is string => typeof uri === 'string' && uri.length <= LONGEST_URI)
    .slice(0, MOST_LINKS);
  return uris.length > 0 ? uris : undefined;
}
