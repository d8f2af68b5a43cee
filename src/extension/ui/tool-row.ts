import type { ToolInfo } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import type { ChatTools } from '../start.js';
import { box, checkbox, el, hint, setText } from './dom.js';
import type { View } from './keyed-list.js';
import { longText } from './result-view.js';
import { shortName } from './sources.js';
import { tryForm } from './try-form.js';

/** What the rows share. The switches are those of the chosen scope. */
export interface ToolControls {
  readonly connection: HubConnection;
  readonly offer: ChatTools['offer'];
  isOn: (name: string) => boolean;
  /** What a character or chat sets for itself. */
  overridden: ReadonlyMap<string, boolean>;
  set(names: readonly string[], isOn: boolean | undefined): void;
}

function toolDetails(tool: ToolInfo, connection: HubConnection): HTMLElement {
  const schema = longText(JSON.stringify(tool.schema, null, 2));
  return box(
    'mcp-hub-details',
    el('p', {}, tool.description),
    tryForm(tool, connection),
    el('details', {}, el('summary', {}, t('Schema')), schema),
  );
}

export function toolRow(tool: ToolInfo, controls: ToolControls): View<ToolInfo> {
  const { name } = tool;
  const isOn = checkbox(name, (wanted) => controls.set([name], wanted));
  const [cost, note] = [hint(), hint()];
  const summary = el('summary', { title: name }, el('span', {}, shortName(tool)), cost, note);
  note.classList.add('mcp-hub-note');
  const details = el('details', {}, summary);
  details.addEventListener('toggle', () => details.append(toolDetails(tool, controls.connection)), {
    once: true,
  });
  const element = box('mcp-hub-switched mcp-hub-tool', isOn, details);
  element.dataset.tool = name;

  return {
    element,
    update() {
      isOn.checked = controls.isOn(name);
      const ownSwitch = controls.overridden.has(name) ? t('Set here') : undefined;
      setText(note, controls.offer.leftOut.get(name) ?? ownSwitch);
      controls.offer.tokenCost(tool).then(
        (count) => setText(cost, t('{count} tokens', { count: count.toLocaleString() })),
        () => setText(cost),
      );
    },
  };
}
