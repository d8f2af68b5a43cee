import { inspect } from 'node:util';

const MAX_LENGTH = 16_384;

export function clip(text: string): string {
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text;
}

function messageIn(thrown: unknown): string {
  const message = typeof thrown === 'string' ? thrown : (thrown as Partial<Error> | null)?.message;
  return typeof message === 'string' ? message : '';
}

/** A module may throw anything. */
export function errorText(thrown: unknown): string {
  const message = messageIn(thrown);
  if (!message) {
    return clip(
      `The tool threw ${thrown instanceof Error ? thrown.name : inspect(thrown)}, with no message.`,
    );
  }
  // A failed `fetch` says only "fetch failed", and why in its cause.
  const { cause } = thrown as { cause?: { code?: unknown } };
  const reason = messageIn(cause) || messageIn(cause?.code);
  return clip(message.includes(reason) ? message : `${message}: ${reason}`);
}
