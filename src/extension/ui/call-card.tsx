// A call in the chat: one quiet line, which opens to the arguments and the result.
import { render, type VNode } from 'preact';
import { clip } from '../../base/text/clip.js';
import { t } from '../i18n/translate.js';
import type { OpenQuestion } from '../question/open.js';
import type { Call, CallStatus } from '../reply/transcript.js';
import { Details } from './controls.js';
import { QuestionForm } from './question-form.js';
import { LongText, MediaView } from './result-view.js';

const BRIEF_LENGTH = 120;

const ICONS: Record<CallStatus, string> = {
  running: 'fa-circle-notch fa-spin',
  done: 'fa-check',
  failed: 'fa-triangle-exclamation',
  denied: 'fa-ban',
  stopped: 'fa-stop',
};

const statusLabel = (status: CallStatus): string =>
  ({
    running: t('Running'),
    done: t('Done'),
    failed: t('Failed'),
    denied: t('Denied'),
    stopped: t('Stopped'),
  })[status];

/** The start of a result, without JSON's punctuation. */
function briefOf({ status, result }: Call): string {
  if (status === 'denied' || status === 'stopped') return '';
  const start = result.slice(0, 4 * BRIEF_LENGTH).trim();
  const words = /^(\{|\[[[{"\d])/.test(start)
    ? start.replace(/(?<=["\]}\d]|true|false|null)([:,])/g, '$1 ').replace(/\\n|[{}[\]"\\]/g, '')
    : start.replace(/^Error: /, '');
  return clip(words.replace(/\s+/g, ' '), BRIEF_LENGTH);
}

/** A press on a card must not open SillyTavern's editor for the message. */
const keepClick = (event: Event): void => event.stopPropagation();

/** What a call has while it runs. */
export interface Activity {
  progress: string;
  readonly questions: Set<OpenQuestion>;
}

function Card({ call, activity }: { call: Call; activity: Activity | undefined }): VNode {
  const questions = [...(activity?.questions ?? [])];
  const { name, title, status, args, result, display, media = [] } = call;
  const summary = (
    <>
      <i class={`fa-solid ${questions.length > 0 ? 'fa-circle-question' : ICONS[status]}`} aria-hidden />
      <b>{title ?? name}</b>
      <span class={display ? 'mcp-hub-brief mcp-hub-display' : 'mcp-hub-brief'}>
        {status === 'running' ? activity?.progress : (display ?? briefOf(call))}
      </span>
      <small>{statusLabel(status)}</small>
    </>
  );
  return (
    <div class="mcp-hub-call" data-status={status} onClick={keepClick}>
      <Details summary={summary}>
        <small>{t('Arguments')}</small>
        <LongText text={args} />
        {result && <small>{t('Result')}</small>}
        {result && <LongText text={result} />}
      </Details>
      {questions.map((open) => (
        <QuestionForm key={open.id} open={open} />
      ))}
      {media.map((item) => (
        <MediaView key={item.url} {...item} />
      ))}
    </div>
  );
}

export function drawCards(
  calls: readonly Call[],
  activityOf: (call: Call) => Activity | undefined,
  holder: Element,
): void {
  render(
    calls.map((call) => <Card key={call.id} call={call} activity={activityOf(call)} />),
    holder,
  );
}
