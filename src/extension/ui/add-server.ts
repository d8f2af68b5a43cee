import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { box, button, el, field, form, input, jsonArea, row, setText } from './dom.js';
import { Feedback } from './feedback.js';

const EXAMPLE = '{"mcpServers": {"name": {"command": "npx", "args": ["-y", "…"]}}}';

/** A text area numbers no lines, so the place that an error names is selected. */
function selectFault(area: HTMLTextAreaElement, message: string): void {
  const [, line, column] = /line (\d+), column (\d+)/.exec(message) ?? [];
  if (!line) return;
  const before = area.value.split('\n', Number(line) - 1);
  const offset = before.reduce((sum, text) => sum + text.length + 1, Number(column) - 1);
  area.setSelectionRange(offset, offset + 1);
  area.focus();
}

/** A server is a program, so the hub starts one only when the code from its own window comes back. */
export function addServerForm(connection: HubConnection): HTMLElement {
  const feedback = new Feedback();
  const config = jsonArea({ rows: 5, required: true, placeholder: EXAMPLE });
  const code = input({ required: true, placeholder: 'XXXX-XXXX', autocapitalize: 'characters' });
  const instruction = box('info-block hint');
  let proposal: { id: string; names: string } | undefined;

  const showStep = (next: typeof proposal): void => {
    proposal = next;
    proposing.hidden = !!proposal;
    confirming.hidden = !proposal;
    code.value = '';
    (proposal ? code : config).focus();
  };

  const propose = async (): Promise<string> => {
    const reply = await connection
      .requireClient()
      .request('propose_server', { config: config.value })
      .catch((error: Error) => {
        selectFault(config, error.message);
        throw error;
      });
    const names = reply.names.join(', ');
    setText(
      instruction,
      t('The hub’s window now shows what {names} would run. If you trust it, type the code shown there.', {
        names,
      }),
    );
    showStep({ id: reply.proposalId, names });
    return reply.notes.join('\n');
  };

  const confirm = async (): Promise<string> => {
    const { id, names } = proposal!;
    await connection.requireClient().request('confirm_server', { proposalId: id, code: code.value.trim() });
    config.value = '';
    showStep(undefined);
    return t('Added {names}.', { names });
  };

  const cancel = button(t('Cancel'), () => feedback.run(() => showStep(undefined)));
  const proposing = form(
    () => feedback.run(propose),
    field(t('Server JSON'), config),
    row(button(t('Add server'))),
  );
  const confirming = form(
    () => feedback.run(confirm),
    instruction,
    field(t('Confirmation code'), code),
    row(
      button(t('Confirm')),
      button(t('Print a new code'), () => feedback.run(propose)),
      cancel,
    ),
  );
  confirming.hidden = true;
  const summary = el('summary', {}, t('New server'));
  return el('details', { className: 'mcp-hub-item' }, summary, proposing, confirming, feedback.element);
}
