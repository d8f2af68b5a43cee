import { inspect } from 'node:util';

const MAX_LENGTH = 16_384;

export function clip(text: string): string {
  return text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH)}…` : text;
}

/** A module may throw anything. */
export function errorText(thrown: unknown): string {
  const message = typeof thrown === 'string' ? thrown : (thrown as Partial<Error> | null)?.message;
  if (typeof message === 'string' && message) return clip(message);
  return clip(`The tool threw ${thrown instanceof Error ? thrown.name : inspect(thrown)}, with no message.`);
}
