// How the model gets its tools, why, and what they cost.
import { useAsyncComputed } from '@preact/signals';
import type { VNode } from 'preact';
import { t } from '../i18n/translate.js';
import { turnOnFunctionCalling, type Mode } from '../sillytavern/reply/mode.js';
import type { ModeChoice } from '../tools/preferences.js';
import { Button, Details, Field, Hint, Input, Select } from './controls.js';
import { usePanel } from './state.js';

function describeMode({ calls, why }: Mode): string {
  const how = {
    native: t('The model calls tools natively.'),
    taught: t('The model is taught its tools in the prompt.'),
    none: t('The model gets no tools.'),
  }[calls];
  const cause = {
    chosen: '',
    'text completion': t('This connection has no native calls.'),
    horde: t('On AI Horde strangers run the model, so it gets only the harmless starter tools.'),
    'switched off': t('Function calling is off. Native calls are more reliable.'),
    'post-processing': t('For native calls, set Prompt Post-Processing to None or a mode “with tools”.'),
    unsupported: t('This model has no native calls.'),
    refused: t('This model has refused native calls.'),
    'several swipes': t(
      '“Multiple swipes per generation” rules them out: set it to 1 under AI Response Configuration.',
    ),
  }[why ?? 'chosen'];
  return `${how} ${cause}`.trim();
}

function LastSpent(): VNode | null {
  const { spent, chat } = usePanel();
  const tokens = useAsyncComputed(() => Promise.all([spent.value.tokens, chat.pins.spent()]), {
    throwOnError: false,
  }).value;
  const [tools, pins = 0] = tokens ?? [];
  if (!tools && pins === 0) return null;
  const values = {
    definitions: (tools?.definitions ?? 0).toLocaleString(),
    calls: (tools?.oldCalls ?? 0).toLocaleString(),
    pins: pins.toLocaleString(),
  };
  return (
    <div class="mcp-hub-spent">
      <Hint>
        {t(
          'The last request spent {definitions} tokens on definitions, {calls} on old calls and {pins} on pins.',
          values,
        )}
      </Hint>
    </div>
  );
}

function RepliesKept(): VNode {
  const { preferences } = usePanel().preferences.value;
  const keep = (typed: string): void => {
    if (/^\d{1,4}$/.test(typed)) preferences.repliesKept = Number(typed);
  };
  return (
    <Field label={t('Replies that keep their calls in the prompt')}>
      {(id) => (
        <Input
          id={id}
          type="number"
          min={0}
          max={9999}
          value={String(preferences.repliesKept)}
          onType={keep}
        />
      )}
    </Field>
  );
}

export function ModePicker(): VNode {
  const { mode, preferences, chat } = usePanel();
  const { calls, why } = mode.value;
  const options: [ModeChoice, string][] = [
    ['auto', t('Automatic')],
    ['native', t('Native calls')],
    ['taught', t('Taught in the prompt')],
    ['off', t('No tools')],
  ];
  const choose = (choice: string): void => chat.modes.choose(choice as ModeChoice);
  const isAmiss = calls === 'none' && why !== 'chosen';
  return (
    <div class="mcp-hub-mode" data-mode={calls}>
      <Field label={t('Tool calling')}>
        {(id) => (
          <Select id={id} options={options} value={preferences.value.preferences.mode} onChoose={choose} />
        )}
      </Field>
      <div aria-live="polite" class={isAmiss ? 'info-block warning' : undefined}>
        <Hint>{describeMode(mode.value)}</Hint>
      </div>
      {why === 'switched off' && (
        <Button onClick={turnOnFunctionCalling}>{t('Turn on function calling')}</Button>
      )}
      <div>
        <Hint>
          {t('Impersonate and background prompts get no tools, since they make no reply to keep the calls.')}
        </Hint>
      </div>
      <LastSpent />
      <Details summary={<Hint>{t('Old calls')}</Hint>}>
        <RepliesKept />
      </Details>
    </div>
  );
}
