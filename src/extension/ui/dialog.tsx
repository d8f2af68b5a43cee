// SillyTavern's popup, for what opens while the user may be typing.
import { render, type VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { t } from '../i18n/translate.js';
import { context } from '../sillytavern/context.js';

type TextField = HTMLTextAreaElement | HTMLInputElement;

/** The next question opens in the same place, where it would catch the end of a double click. */
export const isFirstClick = ({ detail: clicksInARow }: MouseEvent): boolean => clicksInARow <= 1;

/** Characters that hide or reorder text would let a name or arguments pass for others. */
export const revealed = (text: string): string =>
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

/** Resolves once it is closed: by `close`, by Escape or by `signal`. `standIn` is to be shown in it, if there is one. */
export async function showDialog(
  signal: AbortSignal,
  view: (close: () => void, standIn: VNode | undefined) => VNode,
): Promise<void> {
  const close = (): void => void popup.completeCancelled();
  const content = document.createElement('div');
  const field = focusedTextField();
  render(view(close, field && <StandIn field={field} />), content);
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
}
