import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { ServerStatus } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { useAction } from './action.js';
import { AddServer } from './add-server.js';
import { Button, Checkbox, Details, Hint, Row } from './controls.js';
import { usePanel } from './state.js';

type ServerRequest = 'enable_server' | 'disable_server' | 'restart_server' | 'remove_server';

function describeState({ state, toolCount: count }: ServerStatus): string {
  return {
    idle: t('Starts when needed'),
    starting: t('Starting…'),
    ready: count === 1 ? t('Ready · 1 tool') : t('Ready · {count} tools', { count }),
    retrying: t('Retrying…'),
    'needs-sign-in': t('Needs sign-in'),
    failed: t('Failed'),
    disabled: t('Off'),
  }[state];
}

function Server({ server }: { server: ServerStatus }): VNode {
  const { name, state, cause, warnings } = server;
  const { connection, servers } = usePanel();
  const action = useAction(() => servers.value.find((each) => each.name === name)?.state);
  const lastRequest = useSignal<ServerRequest>();
  const request = (type: ServerRequest): void =>
    action.run(async () => {
      lastRequest.value = type;
      await connection.requireClient().request(type, { name });
    });
  const remove = (): void => {
    if (confirm(t('Remove {name} and its settings from the hub?', { name }))) request('remove_server');
  };
  // The hub's answer is what counts, but not before it has come.
  const awaited = action.isBusy ? lastRequest.value : undefined;
  const isOn = awaited === 'enable_server' || (awaited !== 'disable_server' && state !== 'disabled');
  return (
    <div class="mcp-hub-item" role="group" aria-label={name} data-state={state}>
      <label class="checkbox_label">
        <Checkbox
          label={name}
          checked={isOn}
          onSwitch={(wanted) => request(wanted ? 'enable_server' : 'disable_server')}
        />
        <b>{name}</b>
      </label>
      <Row>
        <div class="mcp-hub-state">{describeState(server)}</div>
        <Button onClick={() => request('restart_server')} disabled={state === 'disabled'}>
          {t('Restart')}
        </Button>
        <Button onClick={remove}>{t('Remove')}</Button>
      </Row>
      {cause && <div class="mcp-hub-feedback">{cause}</div>}
      <Hint>{warnings.join('\n')}</Hint>
      {action.feedback}
    </div>
  );
}

export function Servers(): VNode {
  const servers = usePanel().servers.value;
  return (
    <>
      {servers.length === 0 && (
        <Hint>{t('No MCP servers yet. Each one that you add brings more tools.')}</Hint>
      )}
      {servers.map((server) => (
        <Server key={server.name} server={server} />
      ))}
      <Details class="mcp-hub-item" summary={t('New server')}>
        <AddServer />
      </Details>
    </>
  );
}
