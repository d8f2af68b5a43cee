import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { findObstacle, isSwitchedOff, turnOnFunctionCalling, watchObstacle } from '../sillytavern/function-calling.js';
import { box, button, el, setText } from './dom.js';

/** Why tools are not firing: the first thing to put right, in one line. */
export function obstacleNotice(connection: HubConnection): HTMLElement {
  const line = el('div', { ariaLive: 'polite' });
  const turnOn = button(t('Turn on function calling'), turnOnFunctionCalling);
  const notice = box('info-block warning mcp-hub-notice', line, turnOn);

  const render = (): void => {
    const message = connection.state === 'connecting' ? undefined : (connection.problem ?? findObstacle());
    setText(line, message);
    notice.hidden = !message;
    turnOn.hidden = connection.state !== 'connected' || !isSwitchedOff();
  };
  connection.changed.listen(render);
  watchObstacle(render);
  render();
  return notice;
}
