import type { Node } from 'jsonc-parser';
import { propertiesOf, valueOf, type JsoncDocument, type Property } from '../jsonc.js';
import { isRecord } from './fields.js';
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

export function writtenServers({ text }: JsoncDocument, places: ServerPlaces): WrittenServer[] {
  return Array.from(places.entries, ([name, copies]) => {
    const entry = valueOf(copies[0]!.value, text);
    if (isRecord(entry)) {
      const tools = (places.disabledTools.get(name) ?? []).flatMap((list) => valueOf(list, text) ?? []);
      if (tools.length > 0) entry.excludeTools = [entry.excludeTools ?? [], tools].flat();
      if (places.disabled.has(name)) entry.disabled = true;
    }
    return { name, entry, problem: ambiguityOf(copies, text) };
  });
}
