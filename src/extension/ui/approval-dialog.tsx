import { render, type VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { context } from '../sillytavern/context.js';
import { serverOf } from '../tools/naming.js';
import { Button } from './controls.js';
import { fullName } from './tool-names.js';

type Choice = 'once' | 'always' | 'server' | 'deny';
type TextField = HTMLTextAreaElement | HTMLInputElement;

interface Question {
  readonly tool: ToolInfo;
  readonly argsText: string;
  /** An earlier definition was allowed. */
  readonly hasChanged: boolean;
}

/** Characters that hide or reorder text would let a name or arguments pass for others. */
const revealed = (text: string): string =>
  text.replace(/\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`);

function focusedTextField(): TextField | undefined {
  const focused = document.activeElement;
  const isText = focused?.matches(':is(textarea, input:not([type]), [type=text], [type=search]):read-write');
  return isText ? (focused as TextField) : undefined;
}

/**
 * A dialog takes the focus from the field in which the user may be typing. This stands in for that field and passes
 * all on to it, so no key is lost and none reaches a button. It shows once it holds text.
 */
function StandIn({ field }: { field: TextField }): VNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const [isEmpty, setIsEmpty] = useState(!field.value);
  const copy = (from: TextField, to: TextField): void => {
    to.value = from.value;
    to.setSelectionRange(from.selectionStart, from.selectionEnd);
  };
  useLayoutEffect(() => copy(field, area.current!), [field]);
  const passOn = (): void => {
    copy(area.current!, field);
    field.dispatchEvent(new Event('input', { bubbles: true }));
    setIsEmpty(!field.value);
  };
  // Enter was meant to send the message, which has to wait.
  const ignoreEnter = (event: KeyboardEvent): void => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) event.preventDefault();
  };
  return (
    <label class={isEmpty ? 'mcp-hub-unsent mcp-hub-empty' : 'mcp-hub-unsent'}>
      <small>{t('What you were typing')}</small>
      <textarea ref={area} class="text_pole" rows={2} autofocus onInput={passOn} onKeyDown={ignoreEnter} />
    </label>
  );
}

interface DialogProps extends Question {
  field: TextField | undefined;
  onChoose: (choice: Choice) => void;
}

function Dialog({ tool, argsText, hasChanged, field, onChoose }: DialogProps): VNode {
  const server = serverOf(tool.source);
  // The next call's dialog opens in the same place, where it would catch the end of a double click.
  const option = (label: string, choice: Choice): VNode => (
    <Button onClick={({ detail: clicksInARow }) => clicksInARow <= 1 && onChoose(choice)}>{label}</Button>
  );
  return (
    <div class="mcp-hub-approval">
      <h3>{t('Allow {name} to run?', { name: revealed(fullName(tool)) })}</h3>
      {hasChanged && <div class="info-block warning">{t('This tool has changed since you allowed it.')}</div>}
      <p>{tool.description}</p>
      <pre tabIndex={0} aria-label={t('Arguments')} autofocus={!field}>
        {revealed(argsText)}
      </pre>
      {field && <StandIn field={field} />}
      <div class="mcp-hub-choices">
        {option(t('Allow once'), 'once')}
        {option(t('Always allow'), 'always')}
        {server !== undefined && option(t('Allow all tools of {server}', { server }), 'server')}
        {option(t('Deny'), 'deny')}
      </div>
    </div>
  );
}

/** Closing the dialog in any other way, by Escape or by `signal`, denies. */
export async function askApproval(question: Question, signal: AbortSignal): Promise<Choice> {
  let choice: Choice = 'deny';
  const close = (): void => void popup.completeCancelled();
  const choose = (chosen: Choice): void => {
    choice = chosen;
    close();
  };
  const content = document.createElement('div');
  const field = focusedTextField();
  render(<Dialog {...question} field={field} onChoose={choose} />, content);
  const { Popup, POPUP_TYPE } = context();
  const popup = new Popup(content, POPUP_TYPE.TEXT, '', { okButton: false, allowVerticalScrolling: true });
  signal.addEventListener('abort', close);
  await popup.show();
  signal.removeEventListener('abort', close);
  render(null, content);
  // Chromium gives the field its focus back, but without a caret, so that keys would do nothing.
  if (field === document.activeElement) {
    field.blur();
    field.focus();
  }
  return choice;
}
