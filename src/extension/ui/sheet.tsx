// The sheet beside the chat, or above it where there is no room. Each value can be typed over.
import { signal, useSignal, type Signal } from '@preact/signals';
import { render, type VNode } from 'preact';
import { batched } from '../../base/async.js';
import { messageOf } from '../../base/errors.js';
import type { HubConnection } from '../connection/hub-connection.js';
import { t } from '../i18n/translate.js';
import { context } from '../sillytavern/context.js';
import type { Story } from '../sillytavern/story/story.js';
import { readSheet, SHEET, type SheetCharacter, type SheetEntry } from '../story/sheet.js';
import type { ToolSets } from '../tools/tool-sets.js';
import { Feedback } from './action.js';
import { boundTo, Button, Details, Form, Hint, Input, keepEnter, Paged } from './controls.js';

/** In pixels. */
const LEAST_WIDTH_BESIDE = 220;

/** Resolves to whether the tool took it. */
type Correct = (who: string, what: string, value: string) => Promise<boolean>;

function Entry({ who, entry, correct }: { who: string; entry: SheetEntry; correct: Correct }): VNode {
  const { name, text, share } = entry;
  const typed = useSignal<string>();
  const finish = async (): Promise<void> => {
    const { value } = typed;
    if (value !== undefined && value !== text && !(await correct(who, name, value))) return;
    if (typed.value === value) typed.value = undefined;
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    keepEnter(event);
    if (event.key === 'Escape') typed.value = undefined;
    if (event.key !== 'Escape' && (event.key !== 'Enter' || event.isComposing)) return;
    event.preventDefault();
    (event.target as HTMLElement).blur();
  };
  const shown = typed.value ?? text;
  return (
    <label class="mcp-hub-sheet-entry">
      <span>{name}</span>
      <span class="mcp-hub-sheet-value" data-text={shown}>
        <textarea
          rows={1}
          aria-label={`${who} ${name}`}
          spellcheck={false}
          value={shown}
          onInput={(event) => (typed.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onBlur={() => void finish()}
        />
      </span>
      {share !== undefined && <progress value={share} aria-hidden />}
    </label>
  );
}

function AddForm({ correct }: { correct: Correct }): VNode {
  const [who, what, value] = [useSignal(context().name1), useSignal(''), useSignal('')];
  const add = async (): Promise<void> => {
    if (await correct(who.value, what.value, value.value)) what.value = value.value = '';
  };
  const field = (label: string, text: Signal<string>): VNode => (
    <Input required aria-label={label} placeholder={label} {...boundTo(text)} />
  );
  return (
    <Form onSubmit={() => void add()}>
      {field(t('Who'), who)}
      {field(t('What, such as hp'), what)}
      {field(t('Value, such as 20/20'), value)}
      <Button>{t('Add')}</Button>
      <Hint>{t('To correct a value, type over it. To remove it, leave it empty.')}</Hint>
    </Form>
  );
}

interface SheetProps {
  characters: readonly SheetCharacter[];
  isOpen: Signal<boolean>;
  send: (changes: string) => Promise<void>;
}

function Sheet({ characters, isOpen, send }: SheetProps): VNode {
  const error = useSignal('');
  const correct: Correct = async (who, what, value) => {
    error.value = '';
    await send(`${who}.${what} = ${value.replace(/\s+/g, ' ')}`).catch(
      (cause) => (error.value = messageOf(cause)),
    );
    return !error.value;
  };
  return (
    <Details summary={<b>{t('Sheet')}</b>} isOpen={isOpen}>
      <Feedback text={error.value} isError />
      {characters.length === 0 && <Hint>{t('Nothing yet. The model fills it in as the story goes.')}</Hint>}
      <Paged items={characters}>
        {({ name, entries }) => (
          <section key={name}>
            <b>{name}</b>
            <Paged items={entries}>
              {(entry) => <Entry key={entry.name} who={name} entry={entry} correct={correct} />}
            </Paged>
          </section>
        )}
      </Paged>
      <Details summary={<small>{t('Add a value')}</small>}>
        <AddForm correct={correct} />
      </Details>
    </Details>
  );
}

export function showSheet(connection: HubConnection, toolSets: ToolSets, story: Story): void {
  const column = document.querySelector<HTMLElement>('#sheld')!;
  const holder = Object.assign(document.createElement('aside'), { id: 'mcp-hub-sheet' });
  document.querySelector('#chat')!.before(holder);
  const isOpen = signal(false);

  const place = (): void => {
    const { right } = column.getBoundingClientRect();
    const isBeside = innerWidth - right >= LEAST_WIDTH_BESIDE;
    holder.style.setProperty('--chat-end', `${right}px`);
    if (isBeside !== holder.classList.contains('beside')) isOpen.value = holder.classList.toggle('beside');
  };
  new ResizeObserver(place).observe(column);
  addEventListener('resize', place);

  const isWanted = (): boolean => {
    const tool = connection.tools.get(SHEET);
    if (!context().chatId || !(tool ? tool.stateful : connection.isPairedButOffline)) return false;
    // In a group, it is enough that one member has it.
    const characters = toolSets.scopes().filter(({ kind }) => kind === 'character');
    return (
      toolSets.own({ kind: 'chat' }).get(SHEET) ?? characters.some((scope) => toolSets.resolve(scope)(SHEET))
    );
  };
  const send = async (changes: string): Promise<void> => {
    const client = connection.requireClient();
    const args = JSON.stringify({ changes });
    await story.correct(connection.tools.get(SHEET)!, (options) => client.callWithJson(SHEET, args, options));
    draw();
  };
  function draw(): void {
    const characters = isWanted() && readSheet(story.read(SHEET).state.characters);
    // What was being typed stays with its chat.
    render(characters && <Sheet key={context().chatId} {...{ characters, isOpen, send }} />, holder);
  }
  const drawSoon = batched(0, draw);
  for (const emitter of [story.changed, toolSets.changed, connection.changed, connection.toolsChanged])
    emitter.listen(drawSoon);
}
