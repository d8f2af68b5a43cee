// What a script gets must be inert: other commands expand macros, and errors show as HTML.
import { isObject, listOf } from '../../base/json/values.js';
import { renderResult } from '../model/render-result.js';
import { STOPPED } from '../tools/stopping.js';
import { onEvent } from './context.js';
import { inert } from './inert.js';
import { watchChat } from './open-chat.js';

/** SillyTavern's own kind of abort controller, one for each running script. */
export type ScriptStopper = Pick<EventTarget, 'addEventListener' | 'removeEventListener'>;

/** The text of a result that holds nothing else. */
function soleText(result: unknown): string | undefined {
  if (!isObject(result)) return typeof result === 'string' ? result : undefined;
  const key = 'contents' in result ? 'contents' : 'content';
  const [first, ...others] = listOf(result[key]);
  if (!isObject(first) || typeof first.text !== 'string') return undefined;
  const isAlone = renderResult({ ...result, [key]: [{ ...first, text: '.' }, ...others] }).text === '.';
  return isAlone ? first.text : undefined;
}

/** A model is told that a text is empty, or holds a data URL. A script may be copying it, so it gets it as it is. */
export const pipedText = (result: unknown): string => inert(soleText(result) ?? renderResult(result).text);

/** Fails, and so ends the script, if the user leaves the chat: the rest would write into the next one. */
export async function runScriptStep(
  step: (signal: AbortSignal) => string | Promise<string>,
  script?: ScriptStopper,
): Promise<string> {
  const hasLostChat = watchChat();
  const stopper = new AbortController();
  const stop = (): void => stopper.abort();
  script?.addEventListener('abort', stop);
  const listeners = [onEvent('CHAT_CHANGED', stop), onEvent('GENERATION_STOPPED', stop)];
  try {
    const piped = await step(stopper.signal);
    if (hasLostChat()) throw new Error(STOPPED);
    return piped;
  } catch (error) {
    throw new Error(inert((error as Error).message));
  } finally {
    script?.removeEventListener('abort', stop);
    for (const remove of listeners) remove();
  }
}
