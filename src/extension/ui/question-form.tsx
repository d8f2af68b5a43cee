// A tool's question to the user: a form, or a link to open.
import { useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { t } from '../i18n/translate.js';
import { checkEntry, contentOf, mayBeLeftOut, type Entry } from '../question/check.js';
import type { OpenQuestion } from '../question/open.js';
import type { FormField } from '../question/read.js';
import { Button, Hint } from './controls.js';
import { isFirstClick, revealed, showDialog } from './dialog.js';

const INPUT_TYPES = new Map([
  ['email', 'email'],
  ['uri', 'url'],
  ['date', 'date'],
  ['date-time', 'datetime-local'],
]);

/** SillyTavern listens on the whole page: an arrow or a finger would swipe, and Enter would send. */
const keep = (event: Event): void => event.stopPropagation();

interface FieldProps {
  id: string;
  field: FormField;
  entry: Entry;
  problem: string | undefined;
  onEnter: (entry: Entry, click?: MouseEvent) => void;
  /** A press answers, so it never takes a choice back. */
  isFinal: boolean;
}

function Choices({ field, entry, onEnter, isFinal }: FieldProps): VNode[] {
  const picked = entry as readonly number[];
  const toggled = (at: number): number[] =>
    picked.includes(at) ? picked.filter((other) => other !== at) : [...picked, at];
  const alone = (at: number): number[] =>
    picked.includes(at) && mayBeLeftOut(field) && !isFinal ? [] : [at];
  return field.choices.map(({ title }, at) =>
    field.kind === 'one' ? (
      <Button aria-pressed={picked.includes(at)} onClick={(click) => onEnter(alone(at), click)}>
        {title}
      </Button>
    ) : (
      <label class="checkbox_label">
        <input type="checkbox" checked={picked.includes(at)} onChange={() => onEnter(toggled(at))} />
        {title}
      </label>
    ),
  );
}

function FieldView(props: FieldProps): VNode {
  const { id, field, entry, problem, onEnter, isFinal } = props;
  const described = { 'aria-labelledby': id, 'aria-describedby': `${id}-notes`, 'aria-invalid': !!problem };
  return (
    <div class="mcp-hub-asked">
      <div>
        <span id={id}>{field.title}</span>
        {field.isRequired && !isFinal && <span aria-hidden> *</span>}
      </div>
      {typeof entry === 'string' ? (
        <input
          {...described}
          class="text_pole"
          type={(INPUT_TYPES.get(field.format) ?? 'text') as 'text'}
          inputMode={field.kind === 'integer' && field.min >= 0 ? 'numeric' : undefined}
          autocomplete="off"
          required={field.isRequired}
          value={entry}
          onInput={(event) => onEnter(event.currentTarget.value)}
        />
      ) : (
        <div {...described} class="mcp-hub-options" role="group" tabIndex={-1}>
          <Choices {...props} />
        </div>
      )}
      <div id={`${id}-notes`}>
        <Hint>{field.description}</Hint>
        {problem && <div role="alert">{problem}</div>}
      </div>
    </div>
  );
}

function Actions({ open, children }: { open: OpenQuestion; children?: ComponentChildren }): VNode {
  return (
    <div class="mcp-hub-options">
      {children}
      <Button onClick={(click) => isFirstClick(click) && open.answer('decline')}>{t('Decline')}</Button>
    </div>
  );
}

function Fields({ open, fields }: { open: OpenQuestion; fields: readonly FormField[] }): VNode {
  const { entries } = open;
  const wasSent = useSignal(false);
  const isFinal = fields.length === 1 && fields[0]!.kind === 'one';
  const idOf = (at: number): string => `mcp-hub-${open.id}-${at}`;
  const problemOf = (at: number): string | undefined => checkEntry(fields[at]!, entries.value[at]!).problem;
  const send = (): void => {
    const content = contentOf(fields, entries.value);
    if (content) return open.answer('accept', content);
    wasSent.value = true;
    const first = fields.findIndex((_, at) => problemOf(at));
    document.querySelector<HTMLElement>(`[aria-labelledby="${idOf(first)}"]`)?.focus();
  };
  const enter = (at: number, entry: Entry, click?: MouseEvent): void => {
    if (isFinal && !isFirstClick(click!)) return;
    entries.value = Object.assign([...entries.value], { [at]: entry });
    if (isFinal) send();
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    send();
  };
  return (
    <form noValidate onSubmit={submit}>
      {fields.map((field, at) => (
        <FieldView
          id={idOf(at)}
          field={field}
          entry={entries.value[at]!}
          problem={wasSent.value ? problemOf(at) : undefined}
          onEnter={(entry, click) => enter(at, entry, click)}
          isFinal={isFinal}
        />
      ))}
      <Actions open={open}>
        {fields.length === 0 ? (
          <Button onClick={(click) => isFirstClick(click) && send()}>{t('Confirm')}</Button>
        ) : (
          !isFinal && <Button>{t('Answer')}</Button>
        )}
      </Actions>
    </form>
  );
}

/** `URL` spells look-alike and hidden characters out, and knows the true host of `https://bank@other`. */
function Link({ open, url }: { open: OpenQuestion; url: URL }): VNode {
  const consent = (click: MouseEvent): void => {
    if (!isFirstClick(click)) return;
    window.open(url, '_blank', 'noopener,noreferrer');
    open.answer('accept');
  };
  return (
    <>
      <div>
        {t('It wants you to open a page at')} <b class="mcp-hub-host">{url.host}</b>
      </div>
      <div class="mcp-hub-url">{url.href}</div>
      <Actions open={open}>
        <Button onClick={consent}>{t('Open the page')}</Button>
      </Actions>
    </>
  );
}

/** It never takes the focus by itself: the user may be typing the next message. */
export function QuestionForm({ open }: { open: OpenQuestion }): VNode {
  const { question } = open;
  const element = useRef<HTMLDivElement>(null);
  useEffect(() => element.current!.scrollIntoView({ block: 'nearest' }), []);
  const heading = t('{name} asks', { name: revealed(open.asker) });
  return (
    <div
      ref={element}
      class="mcp-hub-question"
      role="group"
      aria-label={heading}
      onKeyDown={keep}
      onKeyUp={keep}
      onTouchStart={keep}
      onTouchEnd={keep}
    >
      <b>{heading}</b>
      <div class="mcp-hub-message">{question.message}</div>
      {question.kind === 'form' && <Fields open={open} fields={question.fields} />}
      {question.kind === 'link' && <Link open={open} url={question.url} />}
      {question.kind === 'unanswerable' && (
        <>
          <div role="alert">
            {t(
              'This cannot be answered here: it needs a field that a form lacks, or a link that is no web page.',
            )}
          </div>
          <Actions open={open} />
        </>
      )}
    </div>
  );
}

/** For a call that has no card. Escape cancels. */
export async function showInPopup(open: OpenQuestion): Promise<void> {
  await showDialog(open.closed, (_close, standIn) => (
    <div class="mcp-hub-dialog" tabIndex={-1} autofocus={!standIn}>
      <QuestionForm open={open} />
      {standIn}
    </div>
  ));
  open.answer('cancel');
}
