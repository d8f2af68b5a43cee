import { useComputed, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { MEMORY_TOOL } from '../memory/tool.js';
import type { Scope } from '../tools/tool-sets.js';
import { boundTo, Button, Field, Hint, Input, PAGE_SIZE, Paged, Select } from './controls.js';
import { usePanel } from './state.js';
import { ToolGroup, type ScopeSwitches } from './tool-group.js';
import { groupBySource, sourceTitle } from './tool-names.js';

const keyOf = (scope: Scope): string =>
  scope.kind === 'character' ? `character:${scope.avatar}` : scope.kind;

function labelOf(scope: Scope): string {
  if (scope.kind === 'character') return scope.name;
  return scope.kind === 'chat' ? t('This chat') : t('All chats');
}

function matching(tools: readonly ToolInfo[], source: string, query: string): readonly ToolInfo[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return tools;
  const group = sourceTitle(source);
  return tools.filter(({ name, title = '', description }) => {
    const text = `${name} ${title} ${description} ${group}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

function Total({ tools, switches }: { tools: readonly ToolInfo[]; switches: ScopeSwitches }): VNode {
  const on = useMemo(() => tools.filter(({ name }) => switches.isOn(name)).length, [tools, switches]);
  return <Hint>{t('{on} of {count} on', { on, count: tools.length })}</Hint>;
}

export function Tools(): VNode {
  const panel = usePanel();
  const query = useSignal('');
  const chosenScope = useSignal('global');
  const scopes = useComputed(() => panel.switches.value.toolSets.scopes());
  /** The global one when the chosen one has gone. */
  const scope = useComputed(
    (): Scope => scopes.value.find((each) => keyOf(each) === chosenScope.value) ?? { kind: 'global' },
  );
  const switches = useComputed((): ScopeSwitches => {
    const { toolSets } = panel.switches.value;
    return {
      isOn: toolSets.resolve(scope.value),
      setHere: scope.value.kind === 'global' ? new Map() : toolSets.own(scope.value),
      set: (names, isOn) => toolSets.set(scope.value, names, isOn),
    };
  });
  const tools = useComputed(() => [...panel.tools.value, MEMORY_TOOL]);
  const all = useComputed(() => groupBySource(tools.value));
  const groups = useComputed(() =>
    all.value
      .map(({ source, items }) => ({ source, items: matching(items, source, query.value) }))
      .filter(({ items }) => items.length > 0),
  ).value;

  const found = groups.reduce((sum, { items }) => sum + items.length, 0);
  const startsOpen =
    found <= PAGE_SIZE || groups.filter(({ source }) => source !== MEMORY_TOOL.source).length === 1;
  const current = switches.value;
  const options = scopes.value.map((each) => [keyOf(each), labelOf(each)] as const);
  const scopeKey = keyOf(scope.value);
  const reset = (): void => current.set([...current.setHere.keys()], undefined);
  return (
    <>
      <Field label={t('Switches apply to')}>
        {(id) => (
          <>
            <Select
              id={id}
              options={options}
              value={scopeKey}
              onChoose={(key) => (chosenScope.value = key)}
            />
            {current.setHere.size > 0 && <Button onClick={reset}>{t('Reset')}</Button>}
          </>
        )}
      </Field>
      <Input
        type="search"
        placeholder={t('Search tools')}
        aria-label={t('Search tools')}
        {...boundTo(query)}
      />
      <Total tools={tools.value} switches={current} />
      <Paged items={groups}>
        {(group) => <ToolGroup key={group.source} {...group} startsOpen={startsOpen} switches={current} />}
      </Paged>
      {found === 0 && <Hint>{t('No tool matches.')}</Hint>}
      {panel.link.value.client && panel.tools.value.length === 0 && (
        <Hint>{t('The hub has no tools yet. Add a server below.')}</Hint>
      )}
    </>
  );
}
