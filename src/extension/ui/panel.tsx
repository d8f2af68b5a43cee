import { useComputed, useSignal } from '@preact/signals';
import { render, type ComponentChildren, type VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import type { ChatTools } from '../start.js';
import { Approvals } from './approvals.js';
import { Connection } from './connection.js';
import { Details, keepEnter } from './controls.js';
import { Executions } from './executions.js';
import { HubSettings } from './hub-settings.js';
import { Memories } from './memories.js';
import { ModePicker } from './mode.js';
import { Servers } from './servers.js';
import { PanelContext, PanelState, usePanel } from './state.js';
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

function Content(): VNode {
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

/** SillyTavern opens and closes the drawer by these class names, so the panel only watches it do so. */
function Drawer(): VNode {
  const { link, isShown } = usePanel();
  const icon = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const isExpanded = useSignal(false);
  const wasShown = useRef(false);
  wasShown.current ||= isShown.value;
  useLayoutEffect(() => {
    const readIcon = (): boolean => (isExpanded.value = icon.current!.classList.contains('up'));
    new MutationObserver(readIcon).observe(icon.current!, { attributeFilter: ['class'] });
    const readWidth = (): boolean => (isShown.value = content.current!.offsetWidth > 0);
    // Outside the observer's callback, since the content that then appears changes the size again.
    new ResizeObserver(() => setTimeout(readWidth)).observe(content.current!);
  }, [isExpanded, isShown]);
  return (
    <div id="mcp-hub" data-state={link.value.state}>
      <div class="inline-drawer">
        <button
          class="inline-drawer-toggle inline-drawer-header"
          aria-expanded={isExpanded.value}
          onKeyDown={keepEnter}
        >
          <b>MCP Hub</b>
          <div
            ref={icon}
            class="inline-drawer-icon fa-solid fa-circle-chevron-down down not_focusable"
            aria-hidden
          />
        </button>
        <div ref={content} class="inline-drawer-content">
          {wasShown.current && <Content />}
        </div>
      </div>
    </div>
  );
}

export function mountPanel(connection: HubConnection, chat: ChatTools): void {
  const container = document
    .querySelector('#extensions_settings2')!
    .appendChild(document.createElement('div'));
  render(
    <PanelContext.Provider value={new PanelState(connection, chat)}>
      <Drawer />
    </PanelContext.Provider>,
    container,
  );
}
