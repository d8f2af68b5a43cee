import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { findObstacle, turnOnFunctionCalling, watchObstacle } from '../tools/function-calling.js';
import { box, button, el, setText } from './dom.js';

/** Why tools are not firing: the first thing to put right, in one line. */
export function obstacleNotice(connection: HubConnection): HTMLElement {
  const line = el('div', { ariaLive: 'polite' });
  const turnOn = button(t('Turn on function calling'), turnOnFunctionCalling);
  const notice = box('info-block warning mcp-hub-notice', line, turnOn);

  const render = (): void => {
    const obstacle = connection.state === 'connected' ? findObstacle() : undefined;
    const message = connection.state === 'connecting' ? undefined : (connection.problem ?? obstacle?.message);
    setText(line, message);
    notice.hidden = !message;
    turnOn.hidden = obstacle?.kind !== 'switched-off';
  };
  connection.changed.listen(render);
  watchObstacle(render);
  render();
  return notice;
}
