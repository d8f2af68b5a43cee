// What a model without native calls reads: how to call, which tools there are, its calls and their results.
import { ExactJson } from '../../model/exact-json.js';
import type { Definition, RequestedCall } from '../transcript.js';
import {
  anyOf,
  CALL_CLOSERS,
  CALL_OPENERS,
  NAME_SEPARATORS,
  NAME_TAGS,
  PARAMETER_TAGS,
  REASONING_TAGS,
  RESULT_TAGS,
} from './markup.js';
import { signature } from './signature.js';
import { ARGUMENT_KEYS, NAME_KEYS } from './spellings.js';

const TAGS = [
  ...CALL_OPENERS,
  ...CALL_CLOSERS,
  ...NAME_TAGS,
  ...PARAMETER_TAGS,
  ...NAME_SEPARATORS,
  ...[...RESULT_TAGS, ...REASONING_TAGS].flat(),
].filter((tag) => tag !== '```');

const key = (keys: readonly string[]): string => `["']?\\b(?:${keys.join('|')})["']?\\s*:`;

/** Shapes of markup, beside the tags above. */
const SHAPES = [
  // Models take a tag with spaces or attributes for the real one too.
  /<\s{0,9}\/?\s{0,9}tool_(?:call|response)/,
  // The special tokens of the common instruct templates.
  /<[|｜][^\s<>]{1,60}>|<\w{1,30}\|>|<\/?s>|<<\/?SYS>>/,
  /<(?:bos|eos|sop|(?:start|end)_of_\w+|seed:\w+|SPECIAL_\d+|extra_id_\d+)>/,
  /\[\/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CONTENT|CALL_ID|gMASK)\]/,
  // Calls without a tag: in JSON, in a Python list, and as a name with its arguments after it or below it.
  new RegExp(`(?=${key(ARGUMENT_KEYS)})(?<=${key(NAME_KEYS)}\\s*["'][\\w.-]+["']\\s*,\\s*)`),
  /\{\s*["']arguments["']\s*:/,
  /\[\s*[\w.-]+\(\s*(?:\w+\s*=|\))|\.call\(\s*\w+=/,
  /(?=\{\s*(?:["']?[\w.-]+["']?\s*:|\}))(?<=\w|_[\w-]{0,64}\n(?:```json\n)?)/,
];
const MARKUP = new RegExp(`(?=${[anyOf(TAGS), ...SHAPES.map(({ source }) => source)].join('|')})[^]`, 'gi');

/** How a turn opens in a chat without an instruct template. */
const SPEAKER = /^\n[\p{L}\p{N}].*:$/u;

/**
 * Breaks up whatever in untrusted text could open a turn or pass for a call or a result, with a backslash after
 * its first character. `allMarkers` are the sequences of the instruct template.
 */
export function defuse(text: string, allMarkers: readonly string[]): string {
  const speakers = allMarkers.filter((marker) => SPEAKER.test(marker)).map((marker) => marker.trim());
  const turnMarkers = allMarkers.filter((marker) => !SPEAKER.test(marker));
  // A sequence may hold several lines or tokens, each of which works alone, unless it is an ordinary word.
  const parts = turnMarkers.flatMap((marker) => [
    ...marker.split('\n'),
    ...(marker.match(/<[^<>\s]+>/g) ?? []),
  ]);
  const markers = [...turnMarkers, ...parts.filter((part) => /[^\p{L}\s]/u.test(part))].map((marker) =>
    marker.trim(),
  );
  const long = markers.filter((marker) => /^.{2}/su.test(marker));
  const signs = [...speakers, ...markers.filter((marker) => /^.$/u.test(marker))];
  let defused = text.replace(MARKUP, '$&\\');
  if (long.length > 0) defused = defused.replace(new RegExp(`(?=${anyOf(long)})[^]`, 'gu'), '$&\\');
  // A name or a single sign opens a turn only at the start of a line.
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
  // Arguments may repeat what a result said. These signs are markup only inside strings, where JSON has escapes.
  const inert = call.replace(MARKUP, (sign) => ({ '<': '\\u003c', '[': '\\u005b' })[sign] ?? sign);
  return `<tool_call>${inert}</tool_call>`;
}

export function writeResponse(text: string, turnMarkers: readonly string[]): string {
  return `<tool_response>\n${defuse(text, turnMarkers)}\n</tool_response>`;
}
