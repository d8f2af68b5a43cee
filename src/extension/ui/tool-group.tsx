import { useAsyncComputed, useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { MEMORY_TOOL } from '../memory/tool.js';
import { tokenCost } from '../sillytavern/reply/offer.js';
import { serverOf } from '../tools/naming.js';
import type { Mark } from '../tools/preferences.js';
import { Checkbox, Details, Hint, Paged } from './controls.js';
import { LongText } from './result-view.js';
import { usePanel } from './state.js';
import { fullName, shortName, sourceTitle, type SourceGroup } from './tool-names.js';
import { TryForm } from './try-form.js';

/** The switches of the chosen scope: all chats, a character or the open chat. */
export interface ScopeSwitches {
  readonly isOn: (name: string) => boolean;
  /** What a character or chat sets for itself. */
  readonly setHere: ReadonlyMap<string, boolean>;
  readonly set: (names: readonly string[], isOn: boolean | undefined) => void;
}

const Schema = ({ tool }: { tool: ToolInfo }): VNode => (
  <LongText text={JSON.stringify(tool.schema, null, 2)} />
);

function MarkBox({ mark, name, label }: { mark: Mark; name: string; label: string }): VNode {
  const { preferences } = usePanel().preferences.value;
  return (
    <label class="checkbox_label">
      <Checkbox
        label={label}
        checked={preferences.marks(mark)(name)}
        onSwitch={(isOn) => preferences.mark(mark, name, isOn)}
      />
      {label}
    </label>
  );
}

function ToolRow({ tool, switches }: { tool: ToolInfo; switches: ScopeSwitches }): VNode {
  const { name, description } = tool;
  const { mode } = usePanel();
  // Reading the mode has it counted anew for another model.
  const cost = useAsyncComputed(() => mode.value && tokenCost(tool), { throwOnError: false }).value;
  const summary = (
    <>
      <span>{shortName(tool)}</span>
      <Hint>{cost !== undefined && t('{count} tokens', { count: cost.toLocaleString() })}</Hint>
      <Hint isNote>{switches.setHere.has(name) && t('Set here')}</Hint>
    </>
  );
  return (
    <div class="mcp-hub-switched mcp-hub-tool" data-tool={name}>
      <Checkbox
        label={fullName(tool)}
        checked={switches.isOn(name)}
        onSwitch={(isOn) => switches.set([name], isOn)}
      />
      <Details summary={summary} title={name}>
        <div class="mcp-hub-details">
          {description && <p>{description}</p>}
          <MarkBox mark="cardsHidden" name={name} label={t('Hide its calls in the chat')} />
          {serverOf(tool.source) !== undefined && (
            <MarkBox mark="alwaysInView" name={name} label={t('Always tell the model of it')} />
          )}
          {tool !== MEMORY_TOOL && <TryForm tool={tool} />}
          <Details summary={t('Schema')}>
            <Schema tool={tool} />
          </Details>
        </div>
      </Details>
    </div>
  );
}

interface GroupProps extends SourceGroup<ToolInfo> {
  startsOpen: boolean;
  switches: ScopeSwitches;
}

/** One source's tools, under a switch for them all. Rows exist only while it is open. */
export function ToolGroup({ source, items, startsOpen, switches }: GroupProps): VNode {
  const isOpen = useSignal(startsOpen);
  useLayoutEffect(() => void (isOpen.value = startsOpen), [isOpen, startsOpen]);
  const title = sourceTitle(source);
  const names = items.map(({ name }) => name);
  const on = names.filter(switches.isOn).length;
  const summary = (
    <>
      <b>{title}</b>
      <Hint>{`${on}/${names.length}`}</Hint>
    </>
  );
  return (
    <div class="mcp-hub-item mcp-hub-switched mcp-hub-group">
      <Checkbox
        label={t('All tools of {source}', { source: title })}
        checked={on === names.length}
        indeterminate={on > 0 && on < names.length}
        onSwitch={(isOn) => switches.set(names, isOn)}
      />
      <Details summary={summary} isOpen={isOpen}>
        <Paged items={isOpen.value ? items : []}>
          {(tool) => <ToolRow key={`${tool.name} ${tool.revision}`} tool={tool} switches={switches} />}
        </Paged>
      </Details>
    </div>
  );
}
