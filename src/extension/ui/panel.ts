import type { HubConnection } from '../connection/hub-connection.js';
import type { ChatTools } from '../start.js';
import { approvalsSection } from './approvals.js';
import { connectionForm } from './connection-form.js';
import { box, el, keepEnter } from './dom.js';
import { executionsSection } from './executions.js';
import { hubSettings } from './hub-settings.js';
import { obstacleNotice } from './obstacle-notice.js';
import { serversSection } from './servers.js';
import { toolsSection } from './tools.js';

/** SillyTavern opens and closes a drawer by these class names. */
function drawer(title: string, content: HTMLElement[]): HTMLElement {
  const icon = box('inline-drawer-icon fa-solid fa-circle-chevron-down down not_focusable');
  icon.ariaHidden = 'true';
  const header = el(
    'button',
    { className: 'inline-drawer-toggle inline-drawer-header', ariaExpanded: 'false', onkeydown: keepEnter },
    el('b', {}, title),
    icon,
  );
  new MutationObserver(() => (header.ariaExpanded = String(icon.classList.contains('up')))).observe(icon, {
    attributeFilter: ['class'],
  });
  return box('inline-drawer', header, box('inline-drawer-content', ...content));
}

export function mountPanel(connection: HubConnection, chat: ChatTools): void {
  const live = [toolsSection(connection, chat), serversSection(connection), executionsSection(connection)];
  const settings = hubSettings(connection);
  const approvals = approvalsSection(connection, chat.approvals);
  for (const element of live) element.open = true;

  const content = [connectionForm(connection), obstacleNotice(connection), ...live, approvals, settings];
  const panel = el('div', { id: 'mcp-hub' }, drawer('MCP Hub', content));
  const [tools, servers, executions] = live;
  let wasEverConnected = false;
  const render = (): void => {
    const isConnected = connection.state === 'connected';
    wasEverConnected ||= isConnected;
    panel.dataset.state = connection.state;
    tools!.hidden = servers!.hidden = settings.hidden = !isConnected;
    executions!.hidden = !wasEverConnected;
    approvals.hidden = !wasEverConnected && chat.approvals.list().length === 0;
  };
  connection.changed.listen(render);
  render();
  document.querySelector('#extensions_settings2')!.append(panel);
}
