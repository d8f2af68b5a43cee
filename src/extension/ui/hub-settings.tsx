import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { HubStatus, LogLevel } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { useAction } from './action.js';
import { Button, Field, Form, Hint, Input, Row, Select } from './controls.js';
import { usePanel } from './state.js';

const LOG_LEVELS: LogLevel[] = ['debug', 'info', 'warn', 'error'];
const CODE_LIFETIME_MS = 10 * 60_000;

const LockNote = ({ cause }: { cause: string | undefined }): VNode => (
  <Hint>{cause && t('Fixed by {cause}. Start the hub without that to change it here.', { cause })}</Hint>
);

function Port({ status: { port, locked } }: { status: HubStatus }): VNode {
  const { connection, link } = usePanel();
  /** Set from the first key until the hub has moved. */
  const draft = useSignal<string>();
  const action = useAction(() => [draft.value, link.value.status?.port]);
  const value = draft.value ?? String(port);
  const apply = async (): Promise<string> => {
    await connection.requireClient().request('change_settings', { port: Number(value) });
    draft.value = undefined;
    return t('Port saved.');
  };
  return (
    <Form onSubmit={() => action.run(apply)}>
      <Field label={t('Port')}>
        {(id) => (
          <>
            <Input
              id={id}
              type="number"
              min={1}
              max={65535}
              required
              disabled={!!locked.port}
              value={value}
              onType={(text) => (draft.value = text)}
            />
            <Button disabled={!!locked.port}>{t('Apply')}</Button>
          </>
        )}
      </Field>
      {action.feedback}
      <Hint>{value !== String(port) && t('The hub is still on port {port}.', { port })}</Hint>
      <LockNote cause={locked.port} />
    </Form>
  );
}

function LogLevelChoice({ status: { logLevel, locked } }: { status: HubStatus }): VNode {
  const { connection, link } = usePanel();
  const wanted = useSignal(logLevel);
  const action = useAction(() => link.value.status?.logLevel);
  const choose = (level: string): void =>
    action.run(async () => {
      wanted.value = level as LogLevel;
      await connection.requireClient().request('change_settings', { logLevel: wanted.value });
      return t('Log level saved.');
    });
  const value = action.isBusy ? wanted.value : logLevel;
  const options = LOG_LEVELS.map((level) => [level, level] as const);
  return (
    <>
      <Field label={t('Log level')}>
        {(id) => (
          <Select id={id} options={options} value={value} disabled={!!locked.logLevel} onChoose={choose} />
        )}
      </Field>
      {action.feedback}
      <LockNote cause={locked.logLevel} />
    </>
  );
}

function Devices({ status: { pairings } }: { status: HubStatus }): VNode {
  const { connection } = usePanel();
  const action = useAction(() => undefined);
  /** The code counts as used once the hub has more `pairings`. */
  const issued = useSignal<{ code: string; pairings: number }>();
  const code = issued.value?.pairings === pairings ? issued.value?.code : undefined;
  useEffect(() => {
    const timer = setTimeout(() => (issued.value = undefined), CODE_LIFETIME_MS);
    return () => clearTimeout(timer);
  }, [issued, code]);
  const issue = async (): Promise<void> => {
    issued.value = { ...(await connection.requireClient().request('create_pairing_code', {})), pairings };
  };
  const forget = (): void => {
    if (confirm(t('Forget this hub? This browser will need a new pairing code to use it again.')))
      connection.unpair();
  };
  return (
    <>
      <Row>
        <Button onClick={() => action.run(issue)}>{t('Add another device')}</Button>
        <Button onClick={forget}>{t('Forget this hub')}</Button>
      </Row>
      {code && (
        <div class="info-block hint" role="alert">
          {t('Type {code} on the other device within 10 minutes.', { code })}
        </div>
      )}
      {action.feedback}
    </>
  );
}

export function HubSettings(): VNode | null {
  const { status } = usePanel().link.value;
  if (!status) return null;
  return (
    <>
      <Port status={status} />
      <LogLevelChoice status={status} />
      <Devices status={status} />
      <Hint>{`mcp-hub ${status.version}`}</Hint>
    </>
  );
}
