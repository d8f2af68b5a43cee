import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { box, checkbox, el, hint, setText } from './dom.js';
import { KeyedList, type View } from './keyed-list.js';
import { paged } from './paged-list.js';
import { sourceTitle } from './sources.js';
import { toolRow, type ToolControls } from './tool-row.js';

export interface Group {
  readonly source: string;
  /** Those that match the search. */
  readonly tools: readonly ToolInfo[];
  readonly startsOpen: boolean;
}

/** One source's tools, under a switch for them all. Rows exist only once it is open. */
export function toolGroup(source: string, controls: ToolControls): View<Group> {
  let group: Group | undefined;
  const title = sourceTitle(source);
  const all = checkbox(t('All tools of {source}', { source: title }), (isOn) =>
    controls.set(
      group!.tools.map(({ name }) => name),
      isOn,
    ),
  );
  const count = hint();
  const rows = paged(
    new KeyedList<ToolInfo>(
      ({ name, revision }) => `${name} ${revision}`,
      (tool) => toolRow(tool, controls),
    ),
  );
  const showRows = (): void => rows.update(details.open ? group!.tools : []);
  const summary = el('summary', {}, el('b', {}, title), count);
  const details = el('details', { ontoggle: showRows }, summary, rows.element);

  return {
    element: box('mcp-hub-item mcp-hub-switched mcp-hub-group', all, details),
    update(latest) {
      if (latest.startsOpen !== group?.startsOpen) details.open = latest.startsOpen;
      group = latest;
      const on = group.tools.filter(({ name }) => controls.isOn(name)).length;
      all.checked = on === group.tools.length;
      all.indeterminate = on > 0 && !all.checked;
      setText(count, `${on}/${group.tools.length}`);
      showRows();
    },
  };
}
