import type { HubConnection } from '../connection/hub-connection.js';
import { el } from './dom.js';

export function mountPanel(connection: HubConnection): void {
  const panel = el('div', { id: 'mcp-hub' });
  connection.changed.listen(() => (panel.dataset.state = connection.state));
  document.querySelector('#extensions_settings2')!.append(panel);
}
