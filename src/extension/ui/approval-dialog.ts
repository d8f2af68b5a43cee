import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { context } from '../sillytavern/context.js';
import { serverOf } from '../tools/naming.js';
import { button, el } from './dom.js';

type Choice = 'once' | 'always' | 'server' | 'deny';

interface Question {
  readonly tool: ToolInfo;
  readonly argsText: string;
  /** An earlier definition was allowed. */
  readonly hasChanged: boolean;
}

/** Characters that hide or reorder text would let arguments pass for others. */
const revealed = (text: string): string =>
  text.replace(/\p{Cf}/gu, (hidden) => `\\u{${hidden.codePointAt(0)!.toString(16)}}`);

/** Closing the dialog in any other way, by Escape or by `signal`, denies. */
export async function askApproval(question: Question, signal: AbortSignal): Promise<Choice> {
  const { tool, argsText, hasChanged } = question;
  const server = serverOf(tool.source);
  let choice: Choice = 'deny';
  const close = (): void => void popup.completeCancelled();
  const option = (label: string, value: Choice): HTMLButtonElement => {
    const choose = ({ detail: clicksInARow }: MouseEvent): void => {
      // The next call's dialog opens in the same place, where it would catch the end of a double click.
      if (clicksInARow > 1) return;
      choice = value;
      close();
    };
    // The user may be typing when this opens, and a stray key must not allow anything.
    return Object.assign(button(label, choose), { autofocus: value === 'deny' });
  };
  const content = el(
    'div',
    { className: 'mcp-hub-approval' },
    el('h3', {}, t('Allow {name} to run?', { name: tool.name })),
    hasChanged &&
      el('div', { className: 'info-block warning' }, t('This tool has changed since you allowed it.')),
    el('p', {}, tool.description),
    el('pre', { tabIndex: 0, ariaLabel: t('Arguments') }, revealed(argsText)),
    el(
      'div',
      { className: 'mcp-hub-choices' },
      option(t('Allow once'), 'once'),
      option(t('Always allow'), 'always'),
      server !== undefined && option(t('Allow all tools of {server}', { server }), 'server'),
      option(t('Deny'), 'deny'),
    ),
  );
  const { Popup, POPUP_TYPE } = context();
  const popup = new Popup(content, POPUP_TYPE.TEXT, '', { okButton: false, allowVerticalScrolling: true });
  signal.addEventListener('abort', close);
  await popup.show();
  signal.removeEventListener('abort', close);
  return choice;
}
