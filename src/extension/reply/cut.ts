// Shortening texts to a number of tokens, with few questions to the tokenizer.

export type CountTokens = (text: string) => Promise<number>;

/** Hardly any text has more, so there is no need to tokenise megabytes. */
const MOST_CHARACTERS_A_TOKEN = 10;

const encoder = new TextEncoder();

/** No tokenizer makes more than one token of a byte. */
export const mostTokens = (text: string): number =>
  /[\u0080-\uffff]/.test(text) ? encoder.encode(text).length : text.length;

/** Never half an emoji, for which some providers refuse a request. */
const startOf = (text: string, length: number): string =>
  text.slice(0, length).replace(/[\ud800-\udbff]$/, '');

export function startInBytes(text: string, bytes: number): string {
  if (text.length * 3 <= bytes) return text;
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(bytes)).read);
}

/** Infinite for a text that is plainly past `limit`. */
export async function countUpTo(limit: number, text: string, count: CountTokens): Promise<number> {
  return text.length > Math.max(limit, 100) * MOST_CHARACTERS_A_TOKEN ? Infinity : count(text);
}

export async function fitsIn(tokens: number, text: string, count: CountTokens): Promise<boolean> {
  return mostTokens(text) <= tokens || (await countUpTo(tokens, text, count)) <= tokens;
}

async function cutTo(tokens: number, text: string, count: CountTokens): Promise<string> {
  let length = Math.min(text.length, tokens * MOST_CHARACTERS_A_TOKEN);
  while (length > 0) {
    const start = startOf(text, length);
    const size = await count(start);
    if (size <= tokens) return start;
    length = Math.floor(length * (tokens / size) * 0.97);
  }
  return '';
}

/**
 * The starts of texts that fit into `tokens` together: the short stay whole, and the long share what is left.
 * Each that is cut leaves `forNote` tokens for saying so.
 */
export async function cutToShare(
  tokens: number,
  texts: readonly string[],
  forNote: number,
  count: CountTokens,
): Promise<string[]> {
  const fitted = [...texts];
  if (mostTokens(texts.join('')) <= tokens) return fitted;
  const sizes = await Promise.all(texts.map((text) => countUpTo(tokens, text, count)));
  const shortestFirst = [...texts.keys()].sort((a, b) => sizes[a]! - sizes[b]! || 0);
  let left = tokens;
  for (const [position, index] of shortestFirst.entries()) {
    const share = Math.floor(left / (texts.length - position));
    const size = sizes[index]!;
    if (size > Math.max(share, forNote)) fitted[index] = await cutTo(share - forNote, texts[index]!, count);
    left -= Math.min(size, share);
  }
  return fitted;
}
