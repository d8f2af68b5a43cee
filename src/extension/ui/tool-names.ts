// Tools and their sources, as people read them.
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { MEMORY_TOOL } from '../memory/tool.js';
import { serverOf } from '../tools/naming.js';

type Named = Pick<ToolInfo, 'name' | 'source' | 'title'>;

export interface SourceGroup<Item> {
  readonly source: string;
  readonly items: readonly Item[];
}

export function sourceTitle(source: string): string {
  if (source === MEMORY_TOOL.source) return t('Built in');
  return serverOf(source) ?? (source === 'module' ? t('Tools folder') : t('Connected programs'));
}

/** For under a heading that names the source. */
export function shortName({ name, source, title }: Named): string {
  const server = serverOf(source);
  return title ?? (server && name.startsWith(`${server}__`) ? name.slice(server.length + 2) : name);
}

/** The hub's name for a tool, unless the hub had to garble that to suit models. */
export function fullName({ name, source, title }: Named): string {
  if (name === MEMORY_TOOL.name) return MEMORY_TOOL.title;
  const isReadable = title === undefined || name === title || name.endsWith(`__${title}`);
  return isReadable ? name : `${title} (${sourceTitle(source)})`;
}

/** Who asks, when a tool does. */
export const askerOf = ({ name, source }: Named): string =>
  serverOf(source) ?? `${name} (${sourceTitle(source)})`;

/** In the order of their sources' names, and within one by name. */
export function groupBySource<Item extends Named>(items: Iterable<Item>): SourceGroup<Item>[] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    if (!groups.has(item.source)) groups.set(item.source, []);
    groups.get(item.source)!.push(item);
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  const byName = (a: Item, b: Item): number => compare(a.title ?? a.name, b.title ?? b.name);
  return [...groups]
    .map(([source, members]) => ({ source, items: members.sort(byName) }))
    .sort((a, b) => compare(a.source, b.source));
}
