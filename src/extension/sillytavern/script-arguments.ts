// SillyTavern expands macros before a command sees its text, so a quotation mark or a space in what they give
// would end the value. Each value with a macro is therefore fenced while the script is parsed, and read here.
import { isObject, parseJson } from '../../base/json/values.js';
import { randomId } from '../../protocol/hub-client.js';
import { t } from '../i18n/translate.js';
import { BREAK, exact } from './inert.js';

/** How the script wrote the command. */
export interface Written {
  /** Of the `key=value` pairs before the first other word, which SillyTavern reads itself. */
  keys: readonly string[];
  /** Otherwise the command's text is what the command before it piped. */
  hasText: boolean;
}

/** Random, so that no text can hold it. */
const FENCE = `\ue000${randomId()}\ue000`;
const FENCED = new RegExp(`${FENCE}([^]*?)${FENCE}`, 'g');
const VALUE = String.raw`"((?:\\"|[^"])*)"(?!\S)|(\[[^\]]*\](?!\S)|\S*)`;
const WRITTEN_PAIR = new RegExp(String.raw`([^\s=]+)=(?:${VALUE})`, 'g');
const PAIR = new RegExp(String.raw`\s*([^\s=]+)=(?:${FENCE}([^]*?)${FENCE}|${VALUE})`, 'gy');
const JSON_STRING = /"(?:[^"\\]|\\[^])*"/g;
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])/g;
const INNERMOST_MACRO = /\{\{(?!\{)(?:(?!\{\{)[^])*?\}\}/g;
/** Such as `5{{/if}}`, whose fences a false condition would part. */
const ENDS_A_BLOCK = /^[^{]*\{\{(\/|else\}\})/;
const MASK = '\ue001';

/** Of the same length, without the spaces and quotation marks inside macros. */
function maskMacros(text: string): string {
  const masked = text.replace(INNERMOST_MACRO, (macro) => MASK.repeat(macro.length));
  return masked === text ? text : maskMacros(masked);
}

/** Replaces the matches that hold a macro. */
function replaceAroundMacros(text: string, pattern: RegExp, replace: (match: string) => string): string {
  let result = '';
  let end = 0;
  for (const { 0: masked, index } of maskMacros(text).matchAll(pattern)) {
    if (!masked.includes(MASK)) continue;
    result += text.slice(end, index) + replace(text.slice(index, (end = index + masked.length)));
  }
  return result + text.slice(end);
}

const unquote = (value: string): string => value.replaceAll('\\"', '"');

function fencePair(pair: string): string {
  const start = maskMacros(pair).indexOf('=') + 1;
  const value = pair.slice(start);
  if (ENDS_A_BLOCK.test(value)) return pair;
  return (
    pair.slice(0, start) + FENCE + (/^"[^]*"$/.test(value) ? unquote(value.slice(1, -1)) : value) + FENCE
  );
}

/** With a BREAK, what an escape stands for cannot become part of a macro. */
const unescapeJson = (text: string): string =>
  text.replace(JSON_ESCAPE, (escape) => (JSON.parse(`"${escape}"`) as string) + BREAK);

export const fenceJson = (json: string): string =>
  replaceAroundMacros(json, JSON_STRING, (text) => FENCE + unescapeJson(text.slice(1, -1)) + FENCE);

/** For the text of /mcp-call, before its macros are expanded. */
export function fenceValues(text: string): string {
  const isJson = /^\s*([^\s={]+\s+)?\{/.test(maskMacros(text));
  return isJson ? fenceJson(text) : replaceAroundMacros(text, WRITTEN_PAIR, fencePair);
}

/** The JSON that a script meant, after its macros are expanded. */
export const readJson = (text: string): string =>
  exact(text.replace(FENCED, (_fenced, value: string) => JSON.stringify(value)));

/** Undefined unless the whole text is pairs. */
function readPairs(text: string): [string, string][] | undefined {
  if (text.startsWith('{') || text.replace(PAIR, '')) return undefined;
  return [...text.matchAll(PAIR)].map(([, key, fenced, quoted, bare]) => [
    key!,
    fenced ?? bare ?? unquote(quoted!),
  ]);
}

function takesNoArguments(schema: unknown): boolean {
  if (!isObject(schema) || Object.keys(schema.properties ?? {}).length > 0) return false;
  if (['patternProperties', 'anyOf', 'oneOf', 'allOf', '$ref'].some((key) => key in schema)) return false;
  return !(schema.additionalProperties ?? !schema.properties);
}

/** One JSON object. What was written as JSON stays as it is, so that long numbers keep their digits. */
function joinArguments(named: [string, unknown][], text: string): string {
  const pairs = readPairs(text);
  const json = pairs ? '{}' : readJson(text);
  const parsed = parseJson(json);
  const entries = [...named, ...(pairs ?? [])];
  if (!isObject(parsed) || entries.some(([, value]) => typeof value !== 'string' || value.includes(FENCE))) {
    throw new Error(t('Write the arguments as key=value, as key="two words", or as one JSON object.'));
  }
  const keys = [...entries.map(([key]) => key), ...Object.keys(parsed)];
  const name = keys.find((key, index) => keys.indexOf(key) !== index);
  if (name !== undefined) throw new Error(t('The argument “{name}” is given twice. Remove one.', { name }));
  const members = entries.map((entry) =>
    entry.map((part) => JSON.stringify(exact(part as string))).join(':'),
  );
  return `{${[...members, json.trim().slice(1, -1).trim()].filter(Boolean).join(',')}}`;
}

/** The tool and the arguments that /mcp-call was given. For /mcp-prompt, `nameKey` is `prompt`. */
export function readCall<Tool extends { schema?: unknown }>(
  named: Readonly<Record<string, unknown>>,
  text: string,
  findTool: (name: string) => Tool,
  // Another extension may run the command without a script.
  written: Written = { keys: Object.keys(named).filter((key) => !key.startsWith('_')), hasText: true },
  nameKey = 'tool',
): { tool: Tool; argsJson: string } {
  const pairs = written.keys
    .filter((key) => key !== nameKey && key !== 'raw')
    .map((key): [string, unknown] => [key, named[key]]);
  const given = named[nameKey];
  const [name = '', rest = ''] = typeof given === 'string' ? [given, text] : text.split(/\s+(.*)/s);
  const tool = findTool(exact(name));
  // Nearly every command pipes something, whether or not it is meant for the next.
  const isStray =
    given !== undefined &&
    !written.hasText &&
    (pairs.length > 0 || takesNoArguments(tool.schema) || !(rest.startsWith('{') || readPairs(rest)));
  return { tool, argsJson: joinArguments(pairs, isStray ? '' : rest) };
}
