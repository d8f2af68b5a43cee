import { t } from '../i18n/translate.js';
import { box, button, setText } from './dom.js';
import type { KeyedList, View } from './keyed-list.js';

export const PAGE_SIZE = 50;

/** Builds rows only for the start of a long list, and more on request. */
export function paged<Item>(list: KeyedList<Item>): View<readonly Item[]> {
  let items: readonly Item[] = [];
  let limit = PAGE_SIZE;
  const more = button('', () => {
    limit += PAGE_SIZE;
    update(items);
  });
  function update(latest: readonly Item[]): void {
    items = latest;
    list.update(items.slice(0, limit));
    more.hidden = items.length <= limit;
    setText(more, more.hidden ? '' : t('Show more ({count} left)', { count: items.length - limit }));
  }
  return { element: box('', list.element, more), update };
}
