// The state of the connection, pairing, and the hub's address.
import { useComputed, useSignal, useSignalEffect } from '@preact/signals';
import type { VNode } from 'preact';
import { DEFAULT_ADDRESS } from '../connection/address.js';
import { t } from '../i18n/translate.js';
import { useAction } from './action.js';
import { boundTo, Button, CodeInput, Field, Form, Input, Row } from './controls.js';
import { usePanel, type PanelState } from './state.js';

function describeState({ state, status }: PanelState['link']['value']): string {
  const count = status?.clients ?? 0;
  return {
    connected: count === 1 ? t('Connected · 1 client') : t('Connected · {count} clients', { count }),
    connecting: t('Connecting…'),
    silent: t('Not answering'),
    unpaired: t('Not paired'),
    offline: t('Disconnected'),
    insecure: t('Disconnected'),
  }[state];
}

/** Leaving the address would change the notice, and so move the button away in the middle of its press. */
function keepFocus(event: MouseEvent): void {
  if (event.target instanceof HTMLButtonElement) event.preventDefault();
}

function Pairing({ applyAddress }: { applyAddress: () => void }): VNode {
  const { connection, link, isShown } = usePanel();
  const code = useSignal('');
  const action = useAction(() => [code.value, link.value.typedAddress, link.value.state === 'offline']);

  // By itself, the hub prints a code only for its first browser, and that code runs out.
  const hubToAsk = useComputed(() => isShown.value && link.value.state === 'unpaired' && link.value.address);
  useSignalEffect(() => {
    if (hubToAsk.value) connection.requestCode().catch(() => {});
  });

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
  const typed = boundTo(code);
  return (
    <Form onSubmit={() => action.run(pair)}>
      <Field label={t('Pairing code')}>
        {(id) => (
          <>
            <CodeInput id={id} {...typed} />
            <Button>{t('Pair')}</Button>
          </>
        )}
      </Field>
      <Row>
        <Button onClick={() => action.run(requestCode)}>{t('Print a new code')}</Button>
      </Row>
      {action.feedback}
    </Form>
  );
}

export function Connection({ notice }: { notice: VNode }): VNode {
  const { connection, link } = usePanel();
  const { client, typedAddress, address } = link.value;
  /** Set from the first key until the address is taken. */
  const draft = useSignal<string>();
  const action = useAction(() => draft.value);
  const applyAddress = (): void => {
    if (draft.value !== undefined) connection.setAddress(draft.value);
    draft.value = undefined;
  };
  const value = draft.value ?? typedAddress;
  return (
    <div>
      <div class="mcp-hub-state" role="status">
        {describeState(link.value)}
      </div>
      {notice}
      {!client && (
        <div onMouseDown={keepFocus}>
          <Pairing applyAddress={applyAddress} />
        </div>
      )}
      <Field label={t('Hub address')}>
        {(id) => (
          <Input
            id={id}
            inputMode="url"
            placeholder={typedAddress ? DEFAULT_ADDRESS : address}
            value={value}
            onType={(text) => (draft.value = text)}
            onChange={() => action.run(applyAddress)}
          />
        )}
      </Field>
      {action.feedback}
    </div>
  );
}
