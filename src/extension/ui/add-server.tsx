import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { t } from '../i18n/translate.js';
import { useAction } from './action.js';
import { boundTo, Button, CodeInput, Field, Form, JsonArea, Row } from './controls.js';
import { usePanel } from './state.js';

const EXAMPLE = '{"mcpServers": {"name": {"command": "npx", "args": ["-y", "…"]}}}';

/** A text area numbers no lines, so the place that an error names is selected. */
function selectFault(area: HTMLTextAreaElement | null, message: string): void {
  const [, line, column] = /line (\d+), column (\d+)/.exec(message) ?? [];
  if (!area || !line) return;
  const before = area.value.split('\n', Number(line) - 1);
  const offset = before.reduce((sum, text) => sum + text.length + 1, Number(column) - 1);
  area.setSelectionRange(offset, offset + 1);
  area.focus();
}

/** A server is a program, so the hub starts one only when the code from its own window comes back. */
export function AddServer(): VNode {
  const { connection, servers, serverJson } = usePanel();
  const code = useSignal('');
  const proposal = useSignal<{ id: string; names: string }>();
  const step = proposal.value;
  const action = useAction(() => [serverJson.value, proposal.value, servers.value.map(({ name }) => name)]);
  const area = useRef<HTMLTextAreaElement>(null);
  const codeInput = useRef<HTMLInputElement>(null);

  // The button that had the focus goes with its step.
  const shownStep = useRef(step);
  useLayoutEffect(() => {
    if (step !== shownStep.current) (codeInput.current ?? area.current)?.focus();
    shownStep.current = step;
  }, [step]);

  const propose = async (): Promise<string> => {
    const { proposalId, names, notes } = await connection
      .requireClient()
      .request('propose_server', { config: serverJson.value })
      .catch((error: Error) => {
        selectFault(area.current, error.message);
        throw error;
      });
    code.value = '';
    proposal.value = { id: proposalId, names: names.join(', ') };
    return notes.join('\n');
  };
  const confirm = async (): Promise<string> => {
    const { id, names } = step!;
    await connection.requireClient().request('confirm_server', { proposalId: id, code: code.value.trim() });
    serverJson.value = '';
    proposal.value = undefined;
    return t('Added {names}.', { names });
  };

  const [typedJson, typedCode] = [boundTo(serverJson), boundTo(code)];
  return (
    <>
      {step ? (
        <Form key="confirm" onSubmit={() => action.run(confirm)}>
          <div class="info-block hint">
            {t(
              'The hub’s window now shows what {names} would run. If you trust it, type the code shown there.',
              step,
            )}
          </div>
          <Field label={t('Confirmation code')}>
            {(id) => <CodeInput id={id} ref={codeInput} required {...typedCode} />}
          </Field>
          <Row>
            <Button>{t('Confirm')}</Button>
            <Button onClick={() => action.run(propose)}>{t('Print a new code')}</Button>
            <Button onClick={() => (proposal.value = undefined)}>{t('Cancel')}</Button>
          </Row>
        </Form>
      ) : (
        <Form key="propose" onSubmit={() => action.run(propose)}>
          <Field label={t('Server JSON')}>
            {(id) => <JsonArea id={id} ref={area} rows={5} required placeholder={EXAMPLE} {...typedJson} />}
          </Field>
          <Row>
            <Button>{t('Add server')}</Button>
          </Row>
        </Form>
      )}
      {action.feedback}
    </>
  );
}
