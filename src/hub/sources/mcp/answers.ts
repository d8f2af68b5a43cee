// What a server's answers mean for a call, whichever transport brought them.
import { RawJson } from '../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../base/json/values.js';
import type { Failure } from '../../../protocol/errors.js';
import type { Progress } from '../../../protocol/messages.js';
import type { RunningCall } from '../../core/call.js';
import type { LinkOwner } from './link.js';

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

export function failCall({ hub }: LinkOwner, call: RunningCall, message: string): void {
  hub.fail(call, { code: 'TOOL_EXECUTION_FAILED', message });
}

export function settleWithResult(owner: LinkOwner, call: RunningCall, result: RawJson): void {
  const { hub, name, secrets } = owner;
  if (!result.isObject) {
    return failCall(owner, call, `The server "${name}" gave a result that is not MCP. Tell its author.`);
  }
  if (!mayHaveValue(result, '"isError"', /^\s*:\s*true/)) return hub.complete(call, result);

  let hadSecret = false;
  const parsed = JSON.parse(result.text(), (key, value: unknown) => {
    const hidden = typeof value === 'string' && key !== 'type' ? secrets.hide(value) : value;
    hadSecret ||= hidden !== value;
    return hidden;
  }) as JsonObject;
  if (parsed.isError !== true) return hub.complete(call, result);
  const message = textOf(parsed) || `"${call.name}" failed, and its server did not say why.`;
  hub.fail(call, { code: 'TOOL_EXECUTION_FAILED', message }, hadSecret ? RawJson.of(parsed) : result);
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

/** For a JSON-RPC error. */
export function settleWithError(owner: LinkOwner, call: RunningCall, error: unknown): void {
  const reason = owner.secrets.quote(errorText(error)) || 'no reason given';
  failCall(owner, call, `The server "${owner.name}" answered with an error: ${reason}`);
}

export function tooLarge({ name, hub }: LinkOwner): Failure {
  return {
    code: 'MESSAGE_TOO_LARGE',
    message: `The answer of the server "${name}" is over ${hub.limits.maxMessageBytes} bytes. Ask for less at once, or raise limits.maxMessageBytes.`,
  };
}

export function tooDeep({ name }: RunningCall): string {
  return `The result of "${name}" is nested too deeply. Raise limits.maxDepth to allow it.`;
}

export function wantsInput({ name }: RunningCall): string {
  return `"${name}" asks for more input while it runs, which the hub cannot pass on. Give it all in the arguments, if the tool allows.`;
}

export function progressOf({ secrets }: LinkOwner, { message, progress, total }: JsonObject): Progress {
  return {
    message: typeof message === 'string' ? secrets.hide(message) : undefined,
    progress: typeof progress === 'number' ? progress : undefined,
    total: typeof total === 'number' ? total : undefined,
  };
}
