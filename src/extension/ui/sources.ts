import { t } from '../i18n/translate.js';
import { serverOf } from '../tools/naming.js';

export function sourceTitle(source: string): string {
  return serverOf(source) ?? (source === 'module' ? t('Tools folder') : t('Connected programs'));
}

/** Without the `server__` that its group already shows. */
export function shortName({ name, source }: { name: string; source: string }): string {
  const server = serverOf(source);
  return server && name.startsWith(`${server}__`) ? name.slice(server.length + 2) : name;
}

/** In the order of their sources' names, and within one by name. */
export function groupBySource<Item extends { name: string; source: string }>(
  items: Iterable<Item>,
): { source: string; items: Item[] }[] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    if (!groups.has(item.source)) groups.set(item.source, []);
    groups.get(item.source)!.push(item);
  }
  const { compare } = new Intl.Collator('en', { numeric: true });
  return [...groups]
    .map(([source, members]) => ({ source, items: members.sort((a, b) => compare(a.name, b.name)) }))
    .sort((a, b) => compare(a.source, b.source));
}
