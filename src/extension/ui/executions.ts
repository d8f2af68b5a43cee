import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { hint } from './dom.js';
import { ExecutionLog, type Execution } from './execution-log.js';
import { executionRow } from './execution-row.js';
import { KeyedList } from './keyed-list.js';
import { paged } from './paged-list.js';
import { section } from './section.js';

export function executionsSection(connection: HubConnection): HTMLDetailsElement {
  const log = new ExecutionLog();
  const empty = hint(t('No tool has run yet.'));
  const rows = paged(
    new KeyedList<Execution>(
      (execution) => execution,
      (execution) => executionRow(execution, () => connection.client?.cancel(execution.executionId)),
    ),
  );
  /** Set when the hub knows of calls that the broadcasts did not tell. */
  let needsRecord = false;

  function render(): void {
    if (needsRecord && connection.client) fetchRecord();
    const executions = log.list();
    empty.hidden = executions.length > 0;
    rows.update(executions);
    // Keeps the running times ticking.
    if (log.runningCount > 0) refresh();
  }
  function fetchRecord(): void {
    needsRecord = false;
    connection.client!.request('list_calls', {}).catch(() => {});
  }
  const { element, refresh } = section(t('Executions'), render, empty, rows.element);

  const follow: HubConnection['on'] = (type, listener) =>
    connection.on(type, (data, text) => {
      listener(data, text);
      refresh();
    });
  follow('calls', ({ calls }) => log.merge(calls));
  follow('tool_execution_started', (call, text) => log.start(call, text.length));
  follow('tool_execution_status', (status) => log.progress(status));
  follow('tool_execution_completed', ({ executionId, result }, text) => {
    log.end(executionId, { status: 'success', result }, text.length);
  });
  follow('tool_execution_failed', ({ executionId, error }, text) => {
    // A call that is refused, for bad arguments say, never starts.
    if (!log.end(executionId, { status: 'failed', error: error.message }, text.length)) needsRecord = true;
  });
  connection.connected.listen(fetchRecord);
  connection.changed.listen(() => connection.status || log.loseRunning());
  return element;
}
