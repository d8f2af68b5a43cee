import type { Exchanges, HubStatus, LogLevel } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { button, field, form, hint, input, row, select, setText } from './dom.js';
import { Feedback } from './feedback.js';
import { section } from './section.js';

const LOG_LEVELS: LogLevel[] = ['debug', 'info', 'warn', 'error'];

const lockNote = (cause: string | undefined): string =>
  cause ? t('Fixed by {cause}. Start the hub without that to change it here.', { cause }) : '';

export function hubSettings(connection: HubConnection): HTMLDetailsElement {
  const feedback = new Feedback();
  const port = input({ type: 'number', min: '1', max: '65535', required: true });
  const applyPort = button(t('Apply'));
  const logLevel = select(...LOG_LEVELS.map((level) => new Option(level)));
  const [portNote, logLevelNote, version] = [hint(), hint(), hint()];

  const change = (wanted: Exchanges['change_settings']['data']): void =>
    feedback.run(async () => {
      await connection.requireClient().request('change_settings', wanted).finally(refresh);
      return t('Saved.');
    });
  logLevel.onchange = () => change({ logLevel: logLevel.value as LogLevel });

  const pairAnother = async (): Promise<string> => {
    const { code } = await connection.requireClient().request('create_pairing_code', {});
    return t('Type {code} on the other device within 10 minutes.', { code });
  };

  let shown: HubStatus | undefined;
  const render = (): void => {
    const { status } = connection;
    if (!status) return;
    // What the user is typing stays.
    if (status.port !== shown?.port) port.valueAsNumber = status.port;
    logLevel.value = status.logLevel;
    port.disabled = applyPort.disabled = !!status.locked.port;
    logLevel.disabled = !!status.locked.logLevel;
    setText(portNote, lockNote(status.locked.port));
    setText(logLevelNote, lockNote(status.locked.logLevel));
    setText(version, `mcp-hub ${status.version}`);
    shown = status;
  };

  const { element, refresh } = section(
    t('Hub settings'),
    render,
    form(() => change({ port: port.valueAsNumber }), field(t('Port'), port, applyPort), portNote),
    field(t('Log level'), logLevel),
    logLevelNote,
    row(
      button(t('Add another device'), () => feedback.run(pairAnother)),
      button(t('Forget this hub'), () => connection.unpair()),
    ),
    feedback.element,
    version,
  );
  connection.changed.listen(refresh);
  return element;
}
