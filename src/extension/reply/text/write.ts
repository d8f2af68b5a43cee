// What a model without native calls reads: how to call, which tools there are, its calls and their results.
import { ExactJson } from '../../model/exact-json.js';
import type { Definition, RequestedCall } from '../transcript.js';
import {
  anyOf,
  CALL_CLOSERS,
  CALL_OPENERS,
  NAME_SEPARATORS,
  NAME_TAGS,
  REASONING_TAGS,
  RESULT_TAGS,
} from './markup.js';
import { signature } from './signature.js';
import { ARGUMENT_KEYS, NAME_KEYS } from './spellings.js';

const TAGS = [
  ...CALL_OPENERS,
  ...CALL_CLOSERS,
  ...NAME_TAGS,
  ...NAME_SEPARATORS,
  ...[...RESULT_TAGS, ...REASONING_TAGS].flat(),
].filter((tag) => tag !== '```');

const MARKUP = new RegExp(
  `(?=${[
    anyOf(TAGS),
    // Models also take a tag with spaces or attributes for the real one.
    /<\s{0,9}\/?\s{0,9}tool_(?:call|response)|<arg_key>|<parameter[= ]/.source,
    // The special tokens of the common instruct templates.
    /<[|｜][^\s<>]{1,60}>|<\w{1,30}\|>|<\/?s>|<<\/?SYS>>|<(?:bos|eos|sop|(?:start|end)_of_\w+|seed:\w+|SPECIAL_\d+|extra_id_\d+)>/
      .source,
    /\[\/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CONTENT|CALL_ID|gMASK)\]/.source,
    // Calls that have no tag.
    `\\{\\s*["']?(?:${NAME_KEYS.join('|')})["']?\\s*:\\s*["'][\\w.-]+["']\\s*,\\s*["']?(?:${ARGUMENT_KEYS.join('|')})\\b`,
    /\[\s*[\w.-]+\(\s*(?:\w+\s*=|\))|(?<=\w)\{\s*["']?\w+["']?\s*:/.source,
  ].join('|')})[^]`,
  'gi',
);

/**
 * Breaks up whatever in untrusted text could open a turn or pass for a call or a result, with a backslash after
 * its first character. `turnMarkers` are the sequences of the instruct template.
 */
export function defuse(text: string, turnMarkers: readonly string[]): string {
  // A sequence may hold several lines or tokens, each of which works alone.
  const markers = turnMarkers
    .flatMap((marker) => [...marker.split('\n'), ...(marker.match(/<[^<>\s]+>/g) ?? [])])
    .map((marker) => marker.trim());
  const long = markers.filter((marker) => /^..+/u.test(marker));
  const signs = markers.filter((marker) => /^.$/u.test(marker));
  let defused = text.replace(MARKUP, '$&\\');
  if (long.length > 0) defused = defused.replace(new RegExp(`(?=${anyOf(long)})[^](?!\\\\)`, 'gu'), '$&\\');
  // A single sign cannot be broken up, but opens a turn only at the start of a line.
  return signs.length > 0 ? defused.replace(new RegExp(`^(?=${anyOf(signs)})`, 'gmu'), '\\') : defused;
}

export function listTools(definitions: readonly Definition[], turnMarkers: readonly string[] = []): string {
  return defuse(definitions.map(signature).join('\n'), turnMarkers);
}

export function teachTools(definitions: readonly Definition[], turnMarkers: readonly string[] = []): string {
  return [
    'You can use tools. To call one, write this, with its arguments as JSON, and stop:',
    '<tool_call>{"name": "tool_name", "arguments": {"key": "value"}}</tool_call>',
    'The result comes in <tool_response></tool_response>. Never write a result yourself. Then go on with your reply.',
    'Tools (? marks an optional argument):',
    listTools(definitions, turnMarkers),
  ].join('\n');
}

export function writeCall({ name, args }: RequestedCall): string {
  const json = new ExactJson();
  const call = `{"name": ${JSON.stringify(name)}, "arguments": ${json.stringify(json.parse(args) ?? {})}}`;
  // Arguments may repeat what a result said. JSON's own escape keeps their meaning.
  const inert = call.replace(/<(?=[/|｜\w<])|\[(?=\/?[A-Z_]{4,}\])/g, (sign) =>
    sign === '<' ? '\\u003c' : '\\u005b',
  );
  return `<tool_call>${inert}</tool_call>`;
}

export function writeResponse(text: string, turnMarkers: readonly string[]): string {
  return `<tool_response>\n${defuse(text, turnMarkers)}\n</tool_response>`;
}
