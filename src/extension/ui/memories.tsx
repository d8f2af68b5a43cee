// A character's memories, to read and correct. They are there while the hub is away, too.
import { useComputed, useSignal, useSignalEffect, type Signal } from '@preact/signals';
import type { VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { t } from '../i18n/translate.js';
import { known, reworded, tidy, withDeed, without, type Book } from '../memory/book.js';
import { LONGEST_MEMORY } from '../memory/tool.js';
import { Feedback } from './action.js';
import { boundTo, Button, Field, Form, Hint, Input, Paged, Row, Select } from './controls.js';
import { usePanel } from './state.js';

/** Resolves to whether it was saved. */
type Change = (change: (book: Book) => Book) => Promise<boolean>;

interface EditorProps {
  draft: Signal<string>;
  onSave: (text: string) => void;
  onClose: () => void;
  children?: VNode;
}

function Editor({ draft, onSave, onClose, children }: EditorProps): VNode {
  return (
    <Form onSubmit={() => onSave(tidy(draft.value))}>
      <textarea
        class="text_pole mcp-hub-prose"
        aria-label={t('Memory')}
        rows={3}
        maxLength={LONGEST_MEMORY}
        value={draft.value}
        onInput={(event) => (draft.value = event.currentTarget.value)}
      />
      <Row>
        <Button disabled={!tidy(draft.value)}>{t('Save')}</Button>
        <Button onClick={onClose}>{t('Cancel')}</Button>
        <span class="mcp-hub-fill" />
        {children}
      </Row>
    </Form>
  );
}

interface ListProps {
  texts: readonly string[];
  change: Change;
}

function DeleteAll({ texts, change }: ListProps): VNode {
  const isAsking = useSignal(false);
  if (!isAsking.value) return <Button onClick={() => (isAsking.value = true)}>{t('Delete all')}</Button>;
  return (
    <Row>
      <span class="mcp-hub-fill">{t('Delete all {count} for good?', { count: texts.length })}</span>
      <Button onClick={() => void change(() => [])}>{t('Delete')}</Button>
      <Button onClick={() => (isAsking.value = false)}>{t('Cancel')}</Button>
    </Row>
  );
}

function List({ texts, change }: ListProps): VNode {
  const query = useSignal('');
  /** The text that is being edited, which is empty for a new memory. Its editor stays until it is saved. */
  const edited = useSignal<string>();
  const draft = useSignal('');
  const edit = (text: string): void => void (edited.value = draft.value = text);
  const close = (): void => void (edited.value = undefined);
  const save = (work: (book: Book) => Book): void => void change(work).then((isSaved) => isSaved && close());
  const words = query.value.toLowerCase().split(/\s+/);
  const found = texts.filter((text) => words.every((word) => text.toLowerCase().includes(word))).reverse();
  const row = (old: string): VNode => (
    <div key={old} class="mcp-hub-memory">
      {edited.value === old ? (
        <Editor draft={draft} onSave={(text) => save((book) => reworded(book, old, text))} onClose={close}>
          <Button onClick={() => save((book) => without(book, old))}>{t('Delete')}</Button>
        </Editor>
      ) : (
        <Row>
          <span class="mcp-hub-fill" dir="auto">
            {old}
          </span>
          <Button onClick={() => edit(old)}>{t('Edit')}</Button>
        </Row>
      )}
    </div>
  );
  const search = t('Search memories');
  return (
    <>
      <Row>
        <Input type="search" placeholder={search} aria-label={search} {...boundTo(query)} />
        <Button onClick={() => edit('')}>{t('Add')}</Button>
      </Row>
      {edited.value === '' && (
        <Editor draft={draft} onSave={(text) => save((book) => withDeed(book, text))} onClose={close} />
      )}
      <Hint>
        {texts.length > 0
          ? t('{found} of {count}, the latest first', { found: found.length, count: texts.length })
          : t('None yet. Tick “memory” under Tools to let characters remember.')}
      </Hint>
      <div class="mcp-hub-memories">
        <Paged items={found}>{row}</Paged>
      </div>
      {texts.length > 0 && <DeleteAll texts={texts} change={change} />}
    </>
  );
}

export function Memories(): VNode {
  const { chat, switches, isShown } = usePanel();
  const { books } = chat.memories;
  const chosen = useSignal('');
  const isUnreadable = useSignal<boolean>();
  const shelf = useSignal({ books });
  useLayoutEffect(() => books.changed.listen(() => (shelf.value = { books })), [books, shelf]);
  const characters = useComputed(() =>
    switches.value.toolSets.scopes().filter((scope) => scope.kind === 'character'),
  );
  const avatar = useComputed(
    () => (characters.value.find(({ avatar }) => avatar === chosen.value) ?? characters.value[0])?.avatar,
  );
  const texts = useComputed(() => known(shelf.value.books.of(avatar.value ?? ''))).value;
  useSignalEffect(() => {
    if (!isShown.value || !avatar.value) return;
    books.catchUp().then(
      () => (isUnreadable.value = false),
      () => (isUnreadable.value = true),
    );
  });
  const owner = avatar.value;
  if (!owner) return <Hint>{t('Open a chat to see what its characters remember.')}</Hint>;
  const options = characters.value.map(({ avatar, name }) => [avatar, name] as const);
  return (
    <>
      <Field label={t('Memories of')}>
        {(id) => <Select id={id} options={options} value={owner} onChoose={(key) => (chosen.value = key)} />}
      </Field>
      {isUnreadable.value && <Feedback isError text={t('They could not be read. Reload the page.')} />}
      {isUnreadable.value === false && (
        <List key={owner} texts={texts} change={(change) => books.change(owner, change)} />
      )}
    </>
  );
}
