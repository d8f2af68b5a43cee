import { useSignal, useSignalEffect } from '@preact/signals';
import { render, type VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import type { ChatTools } from '../start.js';
import { keepEnter } from './controls.js';
import { PanelContext, PanelState, usePanel } from './state.js';

/** SillyTavern opens and closes the drawer by these class names, so the panel only watches it do so. */
function Drawer(): VNode {
  const { link, isShown } = usePanel();
  const icon = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const isExpanded = useSignal(false);
  const sections = useSignal<VNode>();
  useSignalEffect(() => {
    if (!isShown.value || sections.peek()) return;
    import('./sections.js').then(
      ({ Sections }) => (sections.value = <Sections />),
      () => (sections.value = <p>{t('A part of MCP Hub did not load. Reload the page.')}</p>),
    );
  });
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
          {sections.value}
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
