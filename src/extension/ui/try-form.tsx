import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { askWith } from '../question/open.js';
import { Feedback, useAction } from './action.js';
import { argumentFields, checkedJson, jsonFromFields, type ArgumentField } from './argument-fields.js';
import { boundTo, Button, Checkbox, Field, Form, Hint, JsonArea, Row, Select } from './controls.js';
import { showInPopup } from './question-form.js';
import { ResultView } from './result-view.js';
import { usePanel } from './state.js';
import { askerOf } from './tool-names.js';

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

interface ArgumentProps {
  field: ArgumentField;
  value: string;
  onType: (text: string) => void;
}

function Argument({ field, value, onType }: ArgumentProps): VNode {
  const options = field.choices.map((choice) => [JSON.stringify(choice), asText(choice)] as const);
  const placeholder = field.default === undefined ? field.type : asText(field.default);
  return (
    <>
      <Field label={field.isRequired ? `${field.name} *` : field.name}>
        {(id) =>
          options.length > 0 ? (
            <Select id={id} options={[['', ''], ...options]} value={value} onChoose={onType} />
          ) : (
            <JsonArea id={id} rows={1} placeholder={placeholder} value={value} onType={onType} />
          )
        }
      </Field>
      <Hint>{field.description}</Hint>
    </>
  );
}

/** Runs a tool with arguments that the user types. It may read the story's state, but the model and the chat see nothing of it. */
export function TryForm({ tool }: { tool: ToolInfo }): VNode {
  const { connection, chat } = usePanel();
  const fields = argumentFields(tool.schema);
  const answers = useSignal(fields.map(() => ''));
  const json = useSignal('');
  const asJson = useSignal(false);
  const running = useSignal<AbortController>();
  const progress = useSignal('');
  const ending = useSignal<{ result: unknown }>();
  const action = useAction(() => [answers.value, json.value, asJson.value]);

  const fromFields = (): string => jsonFromFields(fields.map((field, at) => [field, answers.value[at]!]));
  const switchToJson = (isOn: boolean): void => {
    asJson.value = isOn;
    if (isOn && !json.value) action.run(() => void (json.value = fromFields()));
  };
  const run = async (): Promise<void> => {
    ending.value = undefined;
    const args = asJson.value ? checkedJson(t('Arguments'), json.value.trim() || '{}') : fromFields();
    const client = connection.requireClient();
    const { signal } = (running.value = new AbortController());
    try {
      const { result } = await chat.story.rehearse(tool, (fromStory) =>
        client.callWithJson(tool.name, args, {
          ...fromStory,
          revision: tool.revision,
          signal,
          onInput: askWith(showInPopup, askerOf(tool), signal),
          onStatus: ({ message }) => (progress.value = message),
        }),
      );
      ending.value = { result };
    } finally {
      running.value = undefined;
      progress.value = '';
    }
  };

  const typedJson = boundTo(json);
  return (
    <Form onSubmit={() => action.run(run)}>
      {asJson.value ? (
        <Field label={t('Arguments')}>
          {(id) => <JsonArea id={id} rows={3} placeholder="{}" {...typedJson} />}
        </Field>
      ) : (
        fields.map((field, at) => (
          <Argument
            field={field}
            value={answers.value[at]!}
            onType={(text) => (answers.value = Object.assign([...answers.value], { [at]: text }))}
          />
        ))
      )}
      <Row>
        <Button>{t('Run')}</Button>
        {running.value && <Button onClick={() => running.value?.abort()}>{t('Cancel')}</Button>}
        <label class="checkbox_label">
          <Checkbox label={t('As JSON')} checked={asJson.value} onSwitch={switchToJson} />
          {t('As JSON')}
        </label>
      </Row>
      {running.value ? <Feedback text={progress.value} /> : action.feedback}
      {ending.value && <ResultView result={ending.value.result} />}
    </Form>
  );
}
