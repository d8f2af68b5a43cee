// Reasoning that a model writes into its text. SillyTavern finds it only at the start of a message.
import type { ReadOptions } from './text/read.js';

export interface Parted {
  readonly reasoning: string;
  readonly story: string;
}

/** Parts one round's text. It may still be growing. */
export function partReasoning(text: string, tags: ReadOptions['reasoning']): Parted {
  const [prefix, suffix] = [tags?.prefix.trim(), tags?.suffix.trim()];
  if (!prefix || !suffix) return { reasoning: '', story: text };
  const opened = tags!.startsOpen ? prefix + text : text.trimStart();
  if (!opened.startsWith(prefix)) return { reasoning: '', story: prefix.startsWith(opened) ? '' : text };
  const end = opened.indexOf(suffix, prefix.length);
  const reasoning = opened.slice(prefix.length, end < 0 ? undefined : end).trim();
  return { reasoning, story: end < 0 ? '' : opened.slice(end + suffix.length) };
}
