// All that is in the panel. It is loaded when the panel first opens.
import { useComputed, useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { t } from '../i18n/translate.js';
import { Approvals } from './approvals.js';
import { Connection } from './connection.js';
import { Details } from './controls.js';
import { Executions } from './executions.js';
import { HubSettings } from './hub-settings.js';
import { Memories } from './memories.js';
import { ModePicker } from './mode.js';
import { Servers } from './servers.js';
import { usePanel } from './state.js';
import { Tools } from './tools.js';

/** What is wrong with the connection, in one line. */
function Notice(): VNode | null {
  const { state, problem } = usePanel().link.value;
  if (state === 'connecting' || !problem) return null;
  const unpaired = t('This browser is not paired: type the code from the hub’s window.');
  return (
    <div class="info-block warning mcp-hub-notice">
      <div role="alert">{state === 'unpaired' ? unpaired : problem}</div>
    </div>
  );
}

interface SectionProps {
  title: string;
  /** Without it the section is gone, but remembers whether it was open. */
  when: boolean;
  startsOpen?: boolean;
  children: ComponentChildren;
}

function Section({ title, when, startsOpen = false, children }: SectionProps): VNode | null {
  const isOpen = useSignal(startsOpen);
  if (!when) return null;
  return (
    <Details class="mcp-hub-section" summary={<b>{title}</b>} isOpen={isOpen}>
      {children}
    </Details>
  );
}

export function Sections(): VNode {
  const { connection, link, executions, approvals } = usePanel();
  const isConnected = useComputed(() => link.value.client !== undefined).value;
  // Memory works while the hub is away.
  const isPaired = useComputed(() => link.value.client !== undefined || connection.isPairedButOffline).value;
  const hasCalls = useComputed(() => executions.value.length > 0).value;
  return (
    <>
      <Connection notice={<Notice />} />
      {isConnected && <ModePicker />}
      <Section title={t('Tools')} when={isPaired} startsOpen>
        <Tools />
      </Section>
      <Section title={t('Memories')} when>
        <Memories />
      </Section>
      <Section title={t('Servers')} when={isConnected} startsOpen>
        <Servers />
      </Section>
      <Section title={t('Executions')} when={isConnected || hasCalls} startsOpen>
        <Executions />
      </Section>
      <Section title={t('Approvals')} when={isConnected || approvals.value.length > 0}>
        <Approvals />
      </Section>
      <Section title={t('Hub settings')} when={isConnected}>
        <HubSettings />
      </Section>
    </>
  );
}
