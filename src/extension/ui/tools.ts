import type { ToolInfo } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import type { ChatTools } from '../start.js';
import { listNames } from '../tools/naming.js';
import { MAX_TOOLS } from '../tools/offer.js';
import { box, button, field, hint, input, setText } from './dom.js';
import { KeyedList } from './keyed-list.js';
import { PAGE_SIZE } from './paged-list.js';
import { ScopePicker } from './scope-picker.js';
import { section } from './section.js';
import { groupBySource, sourceTitle } from './sources.js';
import { toolGroup, type Group } from './tool-group.js';
import type { ToolControls } from './tool-row.js';

function matcher(query: string): (tool: ToolInfo) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return () => true;
  return ({ name, description, source }) => {
    const text = `${name} ${description} ${sourceTitle(source)}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

function describeLeftOut(names: string[]): string {
  return t('Left out of the last message ({count}): {names}', {
    count: names.length,
    names: listNames(names),
  });
}

export function toolsSection(connection: HubConnection, chat: ChatTools): HTMLDetailsElement {
  const { toolSets, offer } = chat;
  const picker = new ScopePicker(toolSets, render);
  const controls: ToolControls = {
    connection,
    offer,
    isOn: () => true,
    overridden: new Map(),
    set: (names, isOn) => toolSets.set(picker.scope, names, isOn),
  };
  const search = input({ type: 'search', placeholder: t('Search tools'), ariaLabel: t('Search tools') });
  const reset = button(t('Reset'), () => controls.set([...controls.overridden.keys()], undefined));
  const [total, empty, leftOut] = [hint(), hint(), box('info-block warning')];
  const list = new KeyedList<Group>(
    ({ source }) => source,
    ({ source }) => toolGroup(source, controls),
  );
  let sorted: ReturnType<typeof groupBySource<ToolInfo>> | undefined;
  let renderCount = 0;

  async function showTotal(): Promise<void> {
    const thisRender = ++renderCount;
    const on = [...connection.tools.values()].filter(({ name }) => controls.isOn(name));
    const counts = t('{on} of {count} on', { on: on.length, count: connection.tools.size });
    if (!total.textContent.startsWith(counts) || on.length > MAX_TOOLS) setText(total, counts);
    // Counting costs a request a tool, and no message carries more.
    if (on.length > MAX_TOOLS) return;
    const costs = await Promise.all(on.map((tool) => offer.tokenCost(tool)));
    const count = costs.reduce((sum, cost) => sum + cost, 0).toLocaleString();
    if (thisRender === renderCount) setText(total, `${counts} · ${t('{count} tokens a message', { count })}`);
  }

  function render(): void {
    picker.update();
    controls.isOn = toolSets.resolve(picker.scope);
    controls.overridden = picker.scope.kind === 'global' ? new Map() : toolSets.own(picker.scope);
    reset.hidden = controls.overridden.size === 0;

    sorted ??= groupBySource(connection.tools.values());
    const matches = matcher(search.value);
    const groups = sorted
      .map(({ source, items }) => ({ source, tools: items.filter(matches) }))
      .filter(({ tools }) => tools.length > 0);
    const found = groups.reduce((sum, { tools }) => sum + tools.length, 0);
    list.update(groups.map((group) => ({ ...group, startsOpen: found <= PAGE_SIZE || groups.length === 1 })));

    empty.hidden = found > 0;
    setText(
      empty,
      sorted.length > 0 ? t('No tool matches.') : t('The hub has no tools yet. Add a server below.'),
    );
    leftOut.hidden = offer.leftOut.size === 0;
    setText(leftOut, leftOut.hidden ? '' : describeLeftOut([...offer.leftOut.keys()]));
    showTotal().catch(() => {});
  }

  const { element, refresh } = section(
    t('Tools'),
    render,
    field(t('Switches apply to'), picker.element, reset),
    search,
    total,
    leftOut,
    list.element,
    empty,
  );
  search.oninput = refresh;
  // Also after a switch or the chat has changed.
  offer.changed.listen(refresh);
  connection.toolsChanged.listen(() => {
    sorted = undefined;
    refresh();
  });
  return element;
}
