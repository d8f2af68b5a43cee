import type { ToolInfo } from '../../protocol/messages.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { argumentFields, argumentsJson, checkedJson, type ArgumentField } from './argument-fields.js';
import { box, button, checkbox, el, field, form, hint, jsonArea, row, select } from './dom.js';
import { Feedback } from './feedback.js';
import { resultView } from './result-view.js';

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function controlFor(argument: ArgumentField): HTMLSelectElement | HTMLTextAreaElement {
  if (argument.choices.length > 0) {
    const options = argument.choices.map((choice) => new Option(asText(choice), JSON.stringify(choice)));
    return select(new Option(''), ...options);
  }
  return jsonArea({
    rows: 1,
    placeholder: argument.default === undefined ? argument.type : asText(argument.default),
  });
}

/** Runs a tool with arguments that the user types. The model and the chat see nothing of it. */
export function tryForm(tool: ToolInfo, connection: HubConnection): HTMLElement {
  const inputs = argumentFields(tool.schema).map((argument) => ({ argument, control: controlFor(argument) }));
  const fromFields = (): string =>
    argumentsJson(inputs.map(({ argument, control }) => [argument, control.value]));
  const fields = box(
    '',
    ...inputs.flatMap(({ argument: { name, isRequired, description }, control }) => [
      field(isRequired ? `${name} *` : name, control),
      hint(description),
    ]),
  );

  const feedback = new Feedback();
  const json = jsonArea({ rows: 3, placeholder: '{}' });
  const jsonField = Object.assign(field(t('Arguments'), json), { hidden: true });
  const asJson = checkbox(t('As JSON'), (isOn) => {
    fields.hidden = isOn;
    jsonField.hidden = !isOn;
    if (isOn && !json.value) feedback.run(() => void (json.value = fromFields()));
  });

  const result = box('');
  let running: AbortController | undefined;
  const cancel = Object.assign(
    button(t('Cancel'), () => running?.abort()),
    { hidden: true },
  );
  const run = async (): Promise<void> => {
    result.replaceChildren();
    const args = asJson.checked ? checkedJson(t('Arguments'), json.value.trim() || '{}') : fromFields();
    const client = connection.requireClient();
    running = new AbortController();
    cancel.hidden = false;
    const value = await client
      .callWithJson(tool.name, args, {
        revision: tool.revision,
        signal: running.signal,
        onStatus: ({ status, message }) => status === 'running' && feedback.show(message),
      })
      .finally(() => (cancel.hidden = true));
    result.append(resultView(value));
  };

  const asJsonLabel = el('label', { className: 'checkbox_label' }, asJson, t('As JSON'));
  const actions = row(button(t('Run')), cancel, asJsonLabel);
  return form(() => feedback.run(run), fields, jsonField, actions, feedback.element, result);
}
