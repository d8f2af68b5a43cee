import type { VNode } from 'preact';
import type { ToolInfo } from '../../protocol/messages.js';
import { t } from '../i18n/translate.js';
import { serverOf } from '../tools/naming.js';
import { Button } from './controls.js';
import { isFirstClick, revealed, showDialog } from './dialog.js';
import { fullName } from './tool-names.js';

type Choice = 'once' | 'always' | 'server' | 'deny';

interface Question {
  readonly tool: ToolInfo;
  readonly argsText: string;
  /** An earlier definition was allowed. */
  readonly hasChanged: boolean;
}

interface Request {
  readonly heading: string;
  readonly warning?: string | false;
  readonly description: string;
  /** What exactly would be done, and its label. */
  readonly subject: readonly [label: string, text: string];
  /** Besides "Allow once" and "Deny". */
  readonly lasting: readonly (readonly [label: string, choice: Choice])[];
}

/** Closing the dialog in any other way, by Escape or by `signal`, denies. */
async function ask(
  { heading, warning, description, subject, lasting }: Request,
  signal: AbortSignal,
): Promise<Choice> {
  let choice: Choice = 'deny';
  await showDialog(signal, (close, standIn) => {
    const option = (label: string, offered: Choice): VNode => {
      const choose = (click: MouseEvent): void => {
        if (!isFirstClick(click)) return;
        choice = offered;
        close();
      };
      return <Button onClick={choose}>{label}</Button>;
    };
    return (
      <div class="mcp-hub-approval">
        <h3>{revealed(heading)}</h3>
        {warning && <div class="info-block warning">{warning}</div>}
        <p>{description}</p>
        <pre tabIndex={0} aria-label={subject[0]} autofocus={!standIn}>
          {revealed(subject[1])}
        </pre>
        {standIn}
        <div class="mcp-hub-choices">
          {option(t('Allow once'), 'once')}
          {lasting.map((entry) => option(...entry))}
          {option(t('Deny'), 'deny')}
        </div>
      </div>
    );
  });
  return choice;
}

export function askApproval({ tool, argsText, hasChanged }: Question, signal: AbortSignal): Promise<Choice> {
  const server = serverOf(tool.source);
  const lasting: [string, Choice][] = [[t('Always allow'), 'always']];
  if (server !== undefined) lasting.push([t('Allow all tools of {server}', { server }), 'server']);
  const request: Request = {
    heading: t('Allow {name} to run?', { name: fullName(tool) }),
    warning: hasChanged && t('This tool has changed since you allowed it.'),
    description: tool.description,
    subject: [t('Arguments'), argsText],
    lasting,
  };
  return ask(request, signal);
}

/** For a link that only the chat's file vouches for. */
export async function askToRead(server: string, uri: string, signal: AbortSignal): Promise<boolean> {
  const request: Request = {
    heading: t('Let the model read this from {server}?', { server }),
    description: t('An earlier message links to it. If this chat came from someone else, so did the link.'),
    subject: [t('the resource’s address'), uri],
    lasting: [],
  };
  return (await ask(request, signal)) === 'once';
}
