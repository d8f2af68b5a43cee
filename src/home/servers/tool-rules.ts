// What a client's file says of tools outside the servers' entries, restated for each server.
import { isObject } from '../../base/json/values.js';
import { errorAt, valueOf, type JsoncDocument, type Property } from '../jsonc.js';
import { configSchema } from '../schema.js';
import { properSpelling } from '../spelling.js';
import type { ServerPlaces } from './locate.js';
import { mightRestrictTools } from './unknown-restrictions.js';
import { allowedByBoth, patternsAfter } from './wildcards.js';

interface Rule {
  /** For a tool's name as the client spells it. */
  readonly pattern: string;
  readonly allows: boolean;
  /** What that spelling puts before the tool's own name. */
  readonly prefixesOf: (server: string) => string[];
}

interface Reading {
  /** A later rule overrides an earlier one. */
  readonly rules: Rule[];
  /** The part of the value that is not understood. */
  readonly rest?: unknown;
}

export interface ToolFilter {
  readonly include: string[] | undefined;
  readonly exclude: string[];
}

/** Each rule is tried on each server. */
const MAX_RULES_TIMES_SERVERS = 20_000;
const MAX_PATTERN_LENGTH = 256;
/** Claude Code's settings for other projects, and approvals of servers that are in another file. */
const UNRELATED_KEYS = [
  'projects',
  'hooks',
  'enabledMcpjsonServers',
  'enableAllProjectMcpServers',
  'coreTools',
];

const spellingsOf = (server: string): string[] => [server, server.replace(/[^\w-]/g, '_')];
const textsIn = (value: unknown): string[] | undefined =>
  Array.isArray(value) && value.every((item) => typeof item === 'string') ? value : undefined;

/** `setting` is true or false, "allow", "ask" or "deny", or one of those for each kind of argument. */
function openCodeRule(pattern: string, setting: unknown): Rule {
  const settings = isObject(setting) ? Object.values(setting) : [setting];
  const allows = settings.every((word) => word === true || word === 'allow' || word === 'ask');
  return {
    // The hub has no "?". As "*" it denies no less, and left as it is it allows no more.
    pattern: allows ? pattern : pattern.replaceAll('?', '*'),
    allows,
    prefixesOf: (server) => spellingsOf(server).map((name) => `${name}_`),
  };
}

/** `mcp__server` stands for all of its tools. What is in brackets narrows a rule to some arguments. */
function claudeCodeRule(written: string): Rule {
  const name = written.replace(/\(.*/s, '');
  return {
    pattern: name.split('__').length === 2 && !name.endsWith('*') ? `${name}__*` : name,
    allows: false,
    prefixesOf: (server) => spellingsOf(server).map((spelling) => `mcp__${spelling}__`),
  };
}

function geminiRule(written: string): Rule {
  return {
    pattern: written.replace(/\(.*/s, ''),
    allows: false,
    prefixesOf: (server) => ['', ...spellingsOf(server).flatMap((name) => [`${name}__`, `mcp_${name}_`])],
  };
}

function readTools(value: unknown): Reading | undefined {
  if (!isObject(value)) return undefined;
  const rules: Rule[] = [];
  const rest: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) {
    const names = textsIn(item);
    if (typeof item === 'boolean') rules.push(openCodeRule(key, item));
    else if (names && key === 'exclude')
      rules.push(...names.slice(0, MAX_RULES_TIMES_SERVERS + 1).map(geminiRule));
    // Gemini CLI's own tools, and its approvals.
    else if (key !== 'core' && key !== 'allowed') rest.push([key, item]);
  }
  return { rules, rest: Object.fromEntries(rest) };
}

function readPermission(value: unknown): Reading | undefined {
  if (Array.isArray(value)) return undefined;
  const settings = Object.entries(isObject(value) ? value : { '*': value });
  return { rules: settings.map(([pattern, setting]) => openCodeRule(pattern, setting)) };
}

function readPermissions(value: unknown): Reading | undefined {
  if (isObject(value)) {
    const { deny = [], allow: _approvals, ask: _questions, ...rest } = value;
    const denied = textsIn(deny);
    return denied && { rules: denied.map(claudeCodeRule), rest };
  }
  if (!Array.isArray(value) || !value.every(isObject)) return undefined;
  const actions = textsIn(value.map(({ action }) => action));
  return actions && { rules: actions.map((action, index) => openCodeRule(action, value[index]!.effect)) };
}

function readExcludeTools(value: unknown): Reading | undefined {
  const names = textsIn(value);
  return names && { rules: names.map(geminiRule) };
}

const READERS = {
  tools: readTools,
  permission: readPermission,
  permissions: readPermissions,
  excludeTools: readExcludeTools,
};

/** Undefined unless the property holds rules in a form that is known. */
export function readRules({ name, value }: Property, text: string): Reading | undefined {
  const key = properSpelling(name, Object.keys(READERS) as (keyof typeof READERS)[]);
  return key && READERS[key](valueOf(value, text));
}

/** Where `include` and `exclude` cannot express the rules, they leave more tools off. */
function filterOf(rules: readonly Rule[], server: string): ToolFilter {
  let include: string[] | undefined;
  const exclude = new Set<string>();
  for (const { pattern, allows, prefixesOf } of rules) {
    const names = new Set(prefixesOf(server).flatMap((prefix) => patternsAfter(prefix, pattern)));
    if (!allows && names.has('*')) include = [];
    else if (!allows) for (const name of names) exclude.add(name);
    // Versions of OpenCode differ on whether a bare "*" undoes the rules before it.
    else if (pattern !== '*') include?.push(...names);
  }
  return { include, exclude: [...exclude] };
}

export class ToolRules {
  /** The properties that restrict tools, or might. */
  readonly properties: Property[] = [];
  /** The first key that might restrict tools in a way that the hub cannot read. */
  readonly unreadKey: string | undefined;
  private readonly lists: Rule[][] = [];

  constructor(document: JsoncDocument, { entries, otherProperties }: ServerPlaces) {
    const skipped = [...Object.keys(configSchema.shape), ...UNRELATED_KEYS];
    let ruleCount = 0;
    for (const property of otherProperties.filter(({ name }) => !properSpelling(name, skipped))) {
      const { name, key, value } = property;
      const { rules, rest } = readRules(property, document.text) ?? {
        rules: [],
        rest: valueOf(value, document.text),
      };
      const isUnread = rest !== undefined && mightRestrictTools(name, rest);
      if (isUnread) this.unreadKey ??= name;
      if (isUnread || rules.length > 0) this.properties.push(property);
      if (rules.length > 0) this.lists.push(rules);
      ruleCount += rules.length;
      const isTooLong = rules.some(({ pattern }) => pattern.length > MAX_PATTERN_LENGTH);
      if (isTooLong || ruleCount * entries.size > MAX_RULES_TIMES_SERVERS) {
        const remedy = 'Give each server its own "excludeTools" instead.';
        throw errorAt(document, key.offset, `"${name}" has too many rules, or too long ones. ${remedy}`);
      }
    }
  }

  /** A tool stays on only if every list of rules leaves it on. */
  filterFor(server: string): ToolFilter {
    const filters = this.lists.map((rules) => filterOf(rules, server));
    const includes = filters.flatMap(({ include }) => (include ? [include] : []));
    return {
      include: includes.length > 0 ? includes.reduce(allowedByBoth) : undefined,
      exclude: filters.flatMap(({ exclude }) => exclude),
    };
  }
}
