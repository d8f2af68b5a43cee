import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import type { Approval } from '../sillytavern/settings.js';
import type { Approvals } from '../tools/approvals.js';
import { box, button, el, hint, row, setText } from './dom.js';
import { KeyedList, type View } from './keyed-list.js';
import { paged } from './paged-list.js';
import { section } from './section.js';
import { groupBySource, shortName, sourceTitle } from './sources.js';

type Group = { source: string; items: Approval[] };

/** What runs without asking. It can be reviewed while the hub is away, too. */
export function approvalsSection(connection: HubConnection, approvals: Approvals): HTMLDetailsElement {
  function approvalRow(approval: Approval): View<Approval> {
    const { name } = approval;
    const note = hint();
    const withdraw = button(t('Withdraw'), () => approvals.withdraw([approval]));
    withdraw.ariaLabel = `${withdraw.textContent} ${name}`;
    return {
      element: row(box('mcp-hub-fill', shortName(approval), note), withdraw),
      update({ revision }) {
        const current = connection.tools.get(name)?.revision ?? revision;
        setText(note, current === revision ? '' : t('Changed since, so it will ask again.'));
      },
    };
  }

  function approvalGroup({ source, items }: Group): View<Group> {
    const rows = paged(new KeyedList<Approval>(({ name }) => name, approvalRow));
    const withdrawAll = button(t('Withdraw all'), () => approvals.withdraw(items));
    const heading = row(el('b', { className: 'mcp-hub-fill' }, sourceTitle(source)), withdrawAll);
    const element = box('mcp-hub-item', heading, rows.element);
    return {
      element: Object.assign(element, { role: 'group', ariaLabel: sourceTitle(source) }),
      update: (group) => rows.update((items = group.items)),
    };
  }

  const list = new KeyedList<Group>(({ source }) => source, approvalGroup);
  const empty = hint(t('Every tool asks before it runs. Those that you always allow are listed here.'));
  const render = (): void => {
    empty.hidden = approvals.list().length > 0;
    list.update(groupBySource(approvals.list()));
  };
  const { element, refresh } = section(t('Approvals'), render, empty, list.element);
  approvals.changed.listen(refresh);
  connection.toolsChanged.listen(refresh);
  return element;
}
