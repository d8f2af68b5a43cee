import type { Node } from 'jsonc-parser';
import { isObject, type JsonObject } from '../../base/json/values.js';
import { propertiesOf, valueOf, type JsoncDocument, type Property } from '../jsonc.js';
import type { WrittenServer } from './entry.js';
import type { ServerPlaces } from './locate.js';
import { splitNames } from './fields.js';
import { ToolRules, type ToolFilter } from './tool-rules.js';
import { allowedByBoth } from './wildcards.js';

function repeatedKeyIn(node: Node): string | undefined {
  const seen = new Set<string>();
  for (const { name, value } of propertiesOf(node)) {
    const repeated = seen.has(name) ? name : repeatedKeyIn(value);
    if (repeated !== undefined) return repeated;
    seen.add(name);
  }
  return undefined;
}

function ambiguityOf(copies: readonly Property[], text: string): string | undefined {
  const versions = new Set(copies.map(({ value }) => JSON.stringify(valueOf(value, text))));
  if (versions.size > 1)
    return `${copies.length} different servers have this name. Rename one, or delete it.`;
  const repeated = repeatedKeyIn(copies[0]!.value);
  return repeated === undefined ? undefined : `"${repeated}" is set twice. Merge the two into one.`;
}

/** The tools that the file's top-level `disabledTools` names for a server. */
export function disabledToolsOf(name: string, text: string, places: ServerPlaces): string[] {
  return (places.disabledTools.get(name) ?? []).flatMap((list) =>
    [valueOf(list, text)].flat().filter((tool) => typeof tool === 'string'),
  );
}

function withFilter(entry: JsonObject, { include, exclude }: ToolFilter): JsonObject {
  const ownInclude = splitNames([entry.includeTools ?? '*'].flat());
  return {
    ...entry,
    ...(include && { includeTools: allowedByBoth(ownInclude, include) }),
    ...(exclude.length > 0 && { excludeTools: [entry.excludeTools ?? [], exclude].flat() }),
  };
}

export function writtenServers(document: JsoncDocument, places: ServerPlaces): WrittenServer[] {
  const { text } = document;
  const rules = new ToolRules(document, places);
  return Array.from(places.entries, ([name, copies]) => {
    const own = valueOf(copies[0]!.value, text);
    const { include, exclude } = rules.filterFor(name);
    const filter = { include, exclude: [...disabledToolsOf(name, text, places), ...exclude] };
    const entry = isObject(own)
      ? { ...withFilter(own, filter), ...(places.disabled.has(name) && { disabled: true }) }
      : own;
    return { name, entry, problem: ambiguityOf(copies, text), unreadKey: rules.unreadKey };
  });
}
