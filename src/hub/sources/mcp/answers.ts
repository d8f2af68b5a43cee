// What a server's answers mean for a call, whichever transport brought them.
import { mapStrings, membersOf, objectOf, stringIn } from '../../../base/json/members.js';
import type { RawJson } from '../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../base/json/values.js';
import type { Failure } from '../../../protocol/errors.js';
import type { Progress } from '../../../protocol/messages.js';
import type { RunningCall } from '../../core/call.js';
import type { Question } from '../../core/conversation.js';
import type { Hub } from '../../core/hub.js';
import type { Secrets } from './secrets.js';

/** The server that an answer came from. */
export interface Answerer {
  readonly name: string;
  readonly hub: Hub;
  readonly secrets: Secrets;
}

/** Whether `key` occurs, at any depth, with a value that starts as given. Far cheaper than parsing. */
export function mayHaveValue({ source }: RawJson, key: string, valueStart: RegExp): boolean {
  for (let at = source.indexOf(key); at !== -1; at = source.indexOf(key, at + 1)) {
    const start = at + key.length;
    const next =
      typeof source === 'string'
        ? source.slice(start, start + 64)
        : source.toString('latin1', start, start + 64);
    if (valueStart.test(next)) return true;
  }
  return false;
}

function textOf({ content }: JsonObject): string {
  const blocks = Array.isArray(content) ? content.filter(isObject) : [];
  return blocks.flatMap(({ text }) => (typeof text === 'string' ? [text] : [])).join('\n');
}

export function settleWithResult({ hub, secrets }: Answerer, call: RunningCall, result: RawJson): void {
  const isError =
    mayHaveValue(result, '"isError"', /^\s*:\s*true/) && membersOf(result).isError?.text() === 'true';
  if (!isError) return hub.complete(call, result);
  const masked = mapStrings(result, (text, key) => (key === 'type' ? text : secrets.hide(text)));
  const message =
    textOf(masked.parse() as JsonObject) || `"${call.name}" failed, and its server did not say why.`;
  hub.fail(call, { code: 'TOOL_EXECUTION_FAILED', message }, masked);
}

/** Without what is meant for the hub alone. The rest of a form stays as it is, since answers must fit it. */
export function questionOf({ secrets }: Answerer, method: string, params: RawJson | undefined): Question {
  const { _meta, task: _task, ...members } = membersOf(params);
  const message = stringIn(members.message);
  return { method, params: objectOf({ ...members, message: message && secrets.hide(message) }) };
}

/** The number in an id or a progress token, which some servers send back as text. NaN for anything else. */
export function idNumber(id: unknown): number {
  return typeof id === 'number' || typeof id === 'string' ? Number(id) : NaN;
}

/** What a JSON-RPC error says. Many servers give a general message, and put the cause in `data`. */
export function errorText(error: unknown): string {
  if (!isObject(error)) return typeof error === 'string' ? error : '';
  const message = typeof error.message === 'string' ? error.message : '';
  try {
    const data = typeof error.data === 'string' ? error.data : JSON.stringify(error.data ?? {});
    return data === '{}' || message.includes(data) ? message : `${message} (${data})`.trimStart();
  } catch {
    // It is nested too deeply to be written out.
    return message;
  }
}

export function tooLarge({ name, hub }: Answerer): Failure {
  return {
    code: 'MESSAGE_TOO_LARGE',
    message: `The answer of the server "${name}" is over ${hub.limits.maxMessageBytes} bytes. Ask for less at once, or raise limits.maxMessageBytes.`,
  };
}

export function progressOf({ secrets }: Answerer, { message, progress, total }: JsonObject): Progress {
  return {
    message: typeof message === 'string' ? secrets.hide(message) : undefined,
    progress: typeof progress === 'number' ? progress : undefined,
    total: typeof total === 'number' ? total : undefined,
  };
}
