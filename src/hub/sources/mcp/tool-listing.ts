import { RawJson } from '../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../base/json/values.js';
import type { ServerSpec } from '../../../home/servers/entry.js';
import { fitsPattern } from '../../../home/servers/wildcards.js';
import { safeName } from '../../../protocol/safe-name.js';
import type { ToolDefinition } from '../../core/definition.js';
import type { ListedTool } from './session.js';

export interface Offer {
  readonly listed: ListedTool;
  readonly definition: ToolDefinition;
}

export interface Listing {
  /** By the hub's name for the tool. */
  readonly offers: ReadonlyMap<string, Offer>;
  readonly warnings: readonly string[];
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isAnnotations = (value: unknown): boolean =>
  isObject(value) &&
  Object.entries(value).every(([key, field]) => !key.endsWith('Hint') || typeof field === 'boolean');

/** A field of the wrong type would make a strict client refuse the hub's whole list. */
const FIELD_CHECKS = new Map<string, (value: unknown) => boolean>([
  ['title', isText],
  ['annotations', isAnnotations],
  ['outputSchema', isObject],
  ['icons', (icons) => Array.isArray(icons) && icons.every((icon) => isObject(icon) && isText(icon.src))],
  ['_meta', isObject],
]);

/** The name of a server's tool or prompt in the hub. */
export function publicName(prefix: string, name: string): string {
  return safeName(prefix ? `${prefix}__${name}` : name);
}

/** The hub does not mirror arguments into headers for its own callers. */
function withoutHeaderMarks(schema: JsonObject): RawJson {
  const isMark = (key: string, value: unknown): boolean => key === 'x-mcp-header' && isText(value);
  return new RawJson(
    JSON.stringify(schema, (key, value: unknown) => (isMark(key, value) ? undefined : value)),
  );
}

/** MCP Apps: a server can keep a tool for its own user interface. */
function isForModels({ _meta }: ListedTool): boolean {
  const visibility = isObject(_meta) && isObject(_meta.ui) ? _meta.ui.visibility : undefined;
  return [visibility ?? 'model'].flat().includes('model');
}

function define(listed: ListedTool, spec: ServerSpec): ToolDefinition | string {
  const { name, description, inputSchema, execution: _execution, ...rest } = listed;
  const schema = inputSchema ?? {};
  if (!isObject(schema) || (schema.type ?? 'object') !== 'object')
    return 'its inputSchema does not describe an object. Tell the author of the server';
  const fields = Object.entries(rest).filter(([key, value]) => FIELD_CHECKS.get(key)?.(value) ?? true);
  try {
    return {
      name: publicName(spec.prefix, name),
      listedName: name,
      description: typeof description === 'string' ? description : '',
      schema: withoutHeaderMarks(schema.type ? schema : { ...schema, type: 'object' }),
      timeoutMs: spec.timeoutMs,
      // The round trip overflows the stack here, if anywhere, and not in whoever lists the tool.
      mcpFields: RawJson.of(Object.fromEntries(fields)).parse() as JsonObject,
    };
  } catch {
    return 'its definition is nested too deeply. Tell the author of the server';
  }
}

/** A filter may give a tool's own name or its name in the hub. Letter case counts only where it tells two apart. */
function namesMeantBy(filter: readonly string[], tools: readonly JsonObject[], prefix: string): string[][] {
  const names = tools.flatMap(({ name }) => (typeof name === 'string' ? [name] : []));
  const exact = new Set(names);
  const loose = new Map<string, string[]>();
  for (const name of filter.length > 0 ? exact : []) {
    for (const spelling of [name, publicName(prefix, name)].map((text) => text.toLowerCase()))
      loose.set(spelling, [...(loose.get(spelling) ?? []), name]);
  }
  return filter.map((written) => {
    if (exact.has(written)) return [written];
    const pattern = written.trim().toLowerCase();
    if (!pattern.includes('*')) return loose.get(pattern) ?? [];
    // Else "s*" would mean every tool of a server called "search".
    const isHubName = prefix !== '' && pattern.includes('__');
    return names.filter((name) =>
      [name, ...(isHubName ? [publicName(prefix, name)] : [])].some((spelling) =>
        fitsPattern(spelling.toLowerCase(), pattern),
      ),
    );
  });
}

/** Picks and names the tools that the hub offers for a server. A flawed one costs only itself. */
export function readListing(tools: readonly JsonObject[], spec: ServerSpec): Listing {
  const offers = new Map<string, Offer>();
  const warnings: string[] = [];
  const resolve = (filter: readonly string[]): Set<string> => {
    const meant = namesMeantBy(filter, tools, spec.prefix);
    for (const name of filter.filter(
      (written, index) => meant[index]!.length === 0 && !written.includes('*'),
    ))
      warnings.push(
        `The config names the tool "${name}", which this server does not have. Check the spelling.`,
      );
    return new Set(meant.flat());
  };
  const included = spec.includeTools && resolve(spec.includeTools);
  const excluded = resolve(spec.excludeTools);
  for (const tool of tools) {
    if (typeof tool.name !== 'string' || tool.name === '') {
      warnings.push('A tool without a name is left out. Tell the author of the server.');
      continue;
    }
    const listed = tool as ListedTool;
    if (excluded.has(listed.name) || included?.has(listed.name) === false) continue;
    if (!isForModels(listed)) {
      if (included) warnings.push(`The tool "${listed.name}" is left out: its server keeps it from models.`);
      continue;
    }
    const definition = define(listed, spec);
    if (typeof definition === 'string')
      warnings.push(`The tool "${listed.name}" is left out: ${definition}.`);
    else if (offers.has(definition.name))
      warnings.push(`"${listed.name}" is listed twice. The first is used.`);
    else offers.set(definition.name, { listed, definition });
  }
  return { offers, warnings };
}
