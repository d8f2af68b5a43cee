import { DEFAULT_ADDRESS } from '../connection/address.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { box, button, field, form, input, row, setText } from './dom.js';
import { Feedback } from './feedback.js';

function describeState({ state, status }: HubConnection): string {
  if (state === 'connected') {
    const count = status!.clients;
    return count === 1 ? t('Connected · 1 client') : t('Connected · {count} clients', { count });
  }
  if (state === 'connecting') return t('Connecting…');
  return state === 'unpaired' ? t('Not paired') : t('Disconnected');
}

/** The state of the connection, the hub's address, and pairing. */
export function connectionForm(connection: HubConnection): HTMLElement {
  const state = Object.assign(box('mcp-hub-state'), { role: 'status' });
  const feedback = new Feedback();

  let shownAddress = '';
  const address = input({ inputMode: 'url', placeholder: DEFAULT_ADDRESS });
  const applyAddress = (): void => {
    if (address.value === shownAddress) return;
    connection.setAddress(address.value);
    address.value = shownAddress = connection.typedAddress;
  };
  address.onchange = () => {
    // Not through `run`: leaving the field for a button must not keep that button busy.
    try {
      applyAddress();
      feedback.show('');
    } catch (error) {
      feedback.show((error as Error).message, true);
    }
  };

  const code = input({ placeholder: 'XXXX-XXXX', autocapitalize: 'characters', maxLength: 40 });
  const pair = async (): Promise<void> => {
    applyAddress();
    await connection.pair(code.value);
    code.value = '';
  };
  const requestCode = async (): Promise<string> => {
    applyAddress();
    await connection.requestCode();
    return t('Look in the hub’s window for the newest code.');
  };
  const pairing = form(
    () => feedback.run(pair),
    field(t('Pairing code'), code, button(t('Pair'))),
    row(button(t('Print a new code'), () => feedback.run(requestCode))),
  );

  let lastProblem: string | undefined;
  const render = (): void => {
    // A press that failed for want of a hub is no news once the hub is there.
    if (connection.problem !== lastProblem && feedback.element.textContent === lastProblem) feedback.show('');
    lastProblem = connection.problem;
    setText(state, describeState(connection));
    // What the user is typing stays.
    if (address.value === shownAddress) address.value = shownAddress = connection.typedAddress;
    address.placeholder = connection.typedAddress ? DEFAULT_ADDRESS : connection.address;
    const isConnected = connection.state === 'connected';
    if (isConnected && !pairing.hidden) feedback.show('');
    pairing.hidden = isConnected;
  };
  connection.changed.listen(render);
  render();
  return box('', state, field(t('Hub address'), address), pairing, feedback.element);
}
