import type { ServerStatus } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { addServerForm } from './add-server.js';
import { box, button, checkbox, el, hint, row, setText } from './dom.js';
import { Feedback } from './feedback.js';
import { KeyedList, type View } from './keyed-list.js';
import { section } from './section.js';

type ServerRequest = 'enable_server' | 'disable_server' | 'restart_server' | 'remove_server';

function describeState({ state, toolCount: count }: ServerStatus): string {
  return {
    starting: t('Starting…'),
    ready: count === 1 ? t('Ready · 1 tool') : t('Ready · {count} tools', { count }),
    retrying: t('Retrying…'),
    'needs-sign-in': t('Needs sign-in'),
    failed: t('Failed'),
    disabled: t('Off'),
  }[state];
}

function serverRow(connection: HubConnection, name: string, refresh: () => void): View<ServerStatus> {
  const feedback = new Feedback();
  const request = (type: ServerRequest): void =>
    feedback.run(async () => {
      await connection.requireClient().request(type, { name }).finally(refresh);
    });

  const isOn = checkbox(name, (wanted) => request(wanted ? 'enable_server' : 'disable_server'));
  const state = box('mcp-hub-state');
  const [cause, warnings] = [box('mcp-hub-feedback'), hint()];
  const restart = button(t('Restart'), () => request('restart_server'));
  const remove = button(t('Remove'), () => {
    if (confirm(t('Remove {name} and its settings from the hub?', { name }))) request('remove_server');
  });
  const element = box(
    'mcp-hub-item',
    el('label', { className: 'checkbox_label' }, isOn, el('b', {}, name)),
    row(state, restart, remove),
    cause,
    warnings,
    feedback.element,
  );
  Object.assign(element, { role: 'group', ariaLabel: name });

  return {
    element,
    update(server) {
      element.dataset.state = server.state;
      // The hub's answer is what counts, but not before it has come.
      if (!feedback.isBusy) isOn.checked = server.state !== 'disabled';
      restart.disabled = server.state === 'disabled';
      setText(state, describeState(server));
      setText(cause, server.cause);
      setText(warnings, server.warnings.join('\n'));
    },
  };
}

export function serversSection(connection: HubConnection): HTMLDetailsElement {
  let servers: ServerStatus[] = [];
  const empty = hint(t('No MCP servers yet. Each one that you add brings more tools.'));
  const list = new KeyedList<ServerStatus>(
    ({ name }) => name,
    ({ name }): View<ServerStatus> => serverRow(connection, name, refresh),
  );
  const render = (): void => {
    empty.hidden = servers.length > 0;
    list.update(servers);
  };
  const { element, refresh } = section(t('Servers'), render, empty, list.element, addServerForm(connection));

  for (const type of ['servers', 'servers_changed'] as const) {
    connection.on(type, (message) => {
      servers = message.servers;
      refresh();
    });
  }
  connection.connected.listen((client) => void client.request('list_servers', {}).catch(() => {}));
  return element;
}
