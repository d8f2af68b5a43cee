import type { Node } from 'jsonc-parser';
import { isObject } from '../../base/json/values.js';
import { propertiesOf, valueOf, type JsoncDocument, type Property } from '../jsonc.js';
import type { ServerPlaces } from './locate.js';

/** An entry as the user wrote it, plus what the file's top-level lists say of it. */
export interface WrittenServer {
  readonly name: string;
  readonly entry: unknown;
  /** Why the file is ambiguous about this server. */
  readonly problem?: string;
}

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
export function disabledToolsOf(name: string, text: string, places: ServerPlaces): unknown[] {
  return (places.disabledTools.get(name) ?? []).flatMap((list) => valueOf(list, text) ?? []);
}

function withTopLevelLists(name: string, entry: unknown, text: string, places: ServerPlaces): unknown {
  if (!isObject(entry)) return entry;
  const tools = disabledToolsOf(name, text, places);
  return {
    ...entry,
    ...(tools.length > 0 && { excludeTools: [entry.excludeTools ?? [], tools].flat() }),
    ...(places.disabled.has(name) && { disabled: true }),
  };
}

export function writtenServers({ text }: JsoncDocument, places: ServerPlaces): WrittenServer[] {
  return Array.from(places.entries, ([name, copies]) => {
    const entry = withTopLevelLists(name, valueOf(copies[0]!.value, text), text, places);
    return { name, entry, problem: ambiguityOf(copies, text) };
  });
}
