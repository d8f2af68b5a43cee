// Turns the outcome of a call into an MCP result. Content is carried as the text that it came in.
import { membersOf, objectOf, type RawMembers } from '../../../base/json/members.js';
import { RawJson } from '../../../base/json/raw-json.js';
import { isObject } from '../../../base/json/values.js';
import { stamped, type Era } from '../../../mcp/eras.js';
import type { Outcome } from '../../core/call.js';

const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta']);
/** The start of a stateless result, up to its own first member. */
const STAMP = `${JSON.stringify(stamped({})).slice(0, -1)},`;

/** False is certain. True may also come from deeper inside, and then only costs a closer look. */
const mayHaveKey = ({ source }: RawJson, key: string): boolean => source.includes(`"${key}"`);

/** Adds what each result of the stateless era carries, to members that stay as they came. */
export function stampedMembers(members: RawMembers, more: object = {}): RawJson {
  const meta = objectOf({ ...membersOf(members._meta), ...(stamped({})._meta as object) });
  return objectOf({ ...stamped({ ...members, ...more }), _meta: meta });
}

function withStamp({ source }: RawJson): RawJson {
  const rest = new RawJson(typeof source === 'string' ? source.slice(1) : source.subarray(1));
  return new RawJson(rest.between(STAMP, ''));
}

/** Fits an MCP result, which may come from the other era, to the client's. */
function adapted(result: RawJson, era: Era): RawJson {
  if (era === 'stateless') {
    const isBare =
      mayHaveKey(result, 'content') && !mayHaveKey(result, 'resultType') && !mayHaveKey(result, '_meta');
    return isBare ? withStamp(result) : stampedMembers({ content: RawJson.of([]), ...membersOf(result) });
  }
  const members = mayHaveKey(result, 'structuredContent') ? membersOf(result) : undefined;
  const structured = members?.structuredContent;
  if (!structured || structured.isObject) return result;
  // Before 2026 only an object was allowed here, and strict clients reject the whole result otherwise.
  return objectOf({ ...members, structuredContent: objectOf({ result: structured }) });
}

function textResult(textAsJson: string, rest: string, era: Era): RawJson {
  const start = era === 'stateless' ? STAMP : '{';
  return new RawJson(`${start}"content":[{"type":"text","text":${textAsJson}}]${rest}}`);
}

function plainResult(value: RawJson, era: Era): RawJson {
  const json = value.text();
  if (json.startsWith('"')) return textResult(json, '', era);
  return textResult(JSON.stringify(json), value.isObject ? `,"structuredContent":${json}` : '', era);
}

/** Data that merely has a `content` field, such as a page of search hits, must not lose its other fields. */
function looksLikeResult(value: unknown): boolean {
  return (
    isObject(value) && Array.isArray(value.content) && Object.keys(value).every((key) => RESULT_KEYS.has(key))
  );
}

async function passedIfValid(value: RawJson, parsed: unknown, era: Era): Promise<RawJson> {
  const { CallToolResultSchema } = await import('./sdk-schemas.js');
  return CallToolResultSchema.safeParse(parsed).success ? adapted(value, era) : plainResult(value, era);
}

export function toolResult(outcome: Outcome, isFromServer: boolean, era: Era): RawJson | Promise<RawJson> {
  if (isFromServer && outcome.result?.isObject) return adapted(outcome.result, era);
  if (outcome.failure) return textResult(JSON.stringify(outcome.failure.message), ',"isError":true', era);
  const { result } = outcome;
  const parsed = result.isObject && mayHaveKey(result, 'content') ? result.parse() : undefined;
  return looksLikeResult(parsed) ? passedIfValid(result, parsed, era) : plainResult(result, era);
}
