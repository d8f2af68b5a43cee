import { t } from '../i18n/translate.js';
import { box, button, el, hint, row, setText } from './dom.js';
import type { Execution } from './execution-log.js';
import type { View } from './keyed-list.js';
import { longText, resultView } from './result-view.js';

const MAX_LINE = 300;

function describe({ status, startedAt, durationMs = Date.now() - startedAt }: Execution): string {
  if (status === 'unknown') return t('Outcome unknown');
  const duration = durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${(durationMs / 1000).toFixed(1)} s`;
  const word = status === 'running' ? t('Running') : status === 'success' ? t('Done') : t('Failed');
  return `${word} · ${duration}`;
}

function contentOf({ status, args, result, error }: Execution): HTMLElement[] {
  return [
    hint(t('Arguments')),
    longText(typeof args === 'string' ? args : JSON.stringify(args, null, 2)),
    ...(status === 'success' ? [hint(t('Result')), resultView(result)] : []),
    ...(error === undefined ? [] : [hint(t('Error')), longText(error)]),
  ];
}

export function executionRow(execution: Execution, onCancel: () => void): View<Execution> {
  const [state, line, content] = [hint(), hint(), box('mcp-hub-details')];
  line.classList.add('mcp-hub-note');
  const summary = el('summary', {}, el('span', { className: 'mcp-hub-state' }, execution.name), state, line);
  const details = el('details', { ontoggle: update }, summary, content);
  const element = box('mcp-hub-execution', details);
  const bar = el('progress', { ariaLabel: execution.name });
  const whileRunning = execution.status === 'running' ? row(bar, button(t('Cancel'), onCancel)) : undefined;
  if (whileRunning) element.append(whileRunning);
  let contentStatus: string | undefined;

  function update(): void {
    const { status, progress, error } = execution;
    element.dataset.state = status;
    setText(state, describe(execution));
    setText(line, (status === 'running' ? progress?.message : error)?.slice(0, MAX_LINE));
    if (status !== 'running') whileRunning?.remove();
    else if (progress?.total && progress.progress !== undefined) {
      bar.value = Math.min(Math.max(progress.progress / progress.total, 0), 1);
    }
    if (details.open && contentStatus !== status) {
      contentStatus = status;
      content.replaceChildren(...contentOf(execution));
    }
  }
  return { element, update };
}
