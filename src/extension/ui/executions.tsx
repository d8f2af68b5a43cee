import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { t } from '../i18n/translate.js';
import { Button, Details, Hint, Paged, Row } from './controls.js';
import type { Execution } from './execution-log.js';
import { LongText, ResultView } from './result-view.js';
import { usePanel } from './state.js';

const MAX_LINE = 300;
const TICK_MS = 200;

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'short', timeStyle: 'short' });

function StartTime({ date }: { date: Date }): VNode {
  const isToday = date.toDateString() === new Date().toDateString();
  return <time dateTime={date.toISOString()}>{(isToday ? TIME : DATE_AND_TIME).format(date)}</time>;
}

function Outcome({ execution }: { execution: Execution }): VNode {
  const { status, startedAt, durationMs = Date.now() - startedAt } = execution;
  const isTicking = usePanel().isShown.value && status === 'running';
  const [, setNow] = useState(0);
  useEffect(() => {
    const timer = isTicking ? setInterval(() => setNow(Date.now()), TICK_MS) : undefined;
    return () => clearInterval(timer);
  }, [isTicking]);
  if (status === 'unknown') return <Hint>{t('Outcome unknown')}</Hint>;
  const word = { running: t('Running'), success: t('Done'), failed: t('Failed'), cancelled: t('Cancelled') }[
    status
  ];
  const duration = durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${(durationMs / 1000).toFixed(1)} s`;
  return <Hint>{`${word} · ${duration}`}</Hint>;
}

function Content({ execution: { status, args, result, error } }: { execution: Execution }): VNode {
  const argsText = useMemo(() => (typeof args === 'string' ? args : JSON.stringify(args, null, 2)), [args]);
  return (
    <div class="mcp-hub-details">
      <Hint>{t('Arguments')}</Hint>
      <LongText text={argsText} />
      {status === 'success' && [<Hint>{t('Result')}</Hint>, <ResultView result={result} />]}
      {error !== undefined && [<Hint>{t('Error')}</Hint>, <LongText text={error} />]}
    </div>
  );
}

function ExecutionRow({ execution }: { execution: Execution }): VNode {
  const { connection } = usePanel();
  const { executionId, name, status, progress, error } = execution;
  const summary = (
    <>
      <span class="mcp-hub-state">{name}</span>
      <span class="mcp-hub-facts">
        <Outcome execution={execution} />
        <Hint>
          <StartTime date={new Date(execution.startedAt)} />
        </Hint>
      </span>
      <Hint isNote>{(status === 'running' ? progress?.message : error)?.slice(0, MAX_LINE)}</Hint>
    </>
  );
  const { progress: done, total } = progress ?? {};
  return (
    <div class="mcp-hub-execution" data-state={status}>
      <Details summary={summary}>
        <Content execution={execution} />
      </Details>
      {status === 'running' && (
        <Row>
          {total && done !== undefined ? (
            <progress key="known" aria-label={name} value={Math.min(Math.max(done / total, 0), 1)} />
          ) : (
            <progress aria-label={name} />
          )}
          <Button onClick={() => connection.client?.cancel(executionId)}>{t('Cancel')}</Button>
        </Row>
      )}
    </div>
  );
}

export function Executions(): VNode {
  const executions = usePanel().executions.value;
  if (executions.length === 0) return <Hint>{t('No tool has run yet.')}</Hint>;
  return (
    <Paged items={executions}>
      {(execution) => <ExecutionRow key={execution.key} execution={execution} />}
    </Paged>
  );
}
