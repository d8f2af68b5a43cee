import { el, type Child } from './dom.js';

const REFRESH_MS = 100;

export interface Section {
  readonly element: HTMLDetailsElement;
  /** Cheap to call at any rate: it renders a few times a second at most, and only while it can be seen. */
  readonly refresh: () => void;
}

export function section(title: string, render: () => void, ...children: Child[]): Section {
  const summary = el('summary', {}, el('b', {}, title));
  const element = el('details', { className: 'mcp-hub-section', ontoggle: show }, summary, ...children);
  let isOnPage = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function show(): void {
    timer = undefined;
    if (isOnPage && element.open) render();
  }
  function refresh(): void {
    if (isOnPage && element.open) timer ??= setTimeout(show, REFRESH_MS);
  }
  // The width is zero while either of the drawers around it is closed.
  new ResizeObserver(([entry]) => {
    const wasOnPage = isOnPage;
    isOnPage = entry!.contentRect.width > 0;
    if (isOnPage && !wasOnPage) setTimeout(show);
  }).observe(summary);
  return { element, refresh };
}
