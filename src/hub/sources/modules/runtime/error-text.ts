import { inspect } from 'node:util';
import { clip } from '../../../../base/text/clip.js';

/** The most characters in the message of an error or a progress report. */
export const MAX_MESSAGE_LENGTH = 16_384;

function messageIn(thrown: unknown): string {
  const message = typeof thrown === 'string' ? thrown : (thrown as Partial<Error> | null)?.message;
  return typeof message === 'string' ? message : '';
}

function fullText(thrown: unknown): string {
  const message = messageIn(thrown);
  if (!message)
    return `The tool threw ${thrown instanceof Error ? thrown.name : inspect(thrown)}, with no message.`;
  // A failed `fetch` says only "fetch failed", and why in its cause.
  const { cause } = thrown as { cause?: { code?: unknown } };
  const reason = messageIn(cause) || messageIn(cause?.code);
  return message.includes(reason) ? message : `${message}: ${reason}`;
}

/** A module may throw anything. */
export function errorText(thrown: unknown): string {
  return clip(fullText(thrown), MAX_MESSAGE_LENGTH);
}
