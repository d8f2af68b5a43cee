export type CountTokens = (text: string) => Promise<number>;

export const CUT_NOTE =
  '\n[Cut here: the rest does not fit in the context. Ask for a smaller part if you need it.]';

/** Hardly any text has more, so there is no need to tokenise megabytes. */
const MOST_CHARACTERS_A_TOKEN = 10;

/** Infinite for a text that is plainly past `limit`. */
export async function countUpTo(limit: number, text: string, count: CountTokens): Promise<number> {
  return text.length > Math.max(limit, 100) * MOST_CHARACTERS_A_TOKEN ? Infinity : count(text);
}

async function cutTo(tokens: number, text: string, count: CountTokens): Promise<string> {
  let length = Math.min(text.length, tokens * MOST_CHARACTERS_A_TOKEN);
  while (length > 0) {
    // Half of a surrogate pair makes some providers refuse the request.
    const start = text.slice(0, length).replace(/[\ud800-\udbff]$/, '') + CUT_NOTE;
    const size = await count(start);
    if (size <= tokens) return start;
    length = Math.floor(length * (tokens / size) * 0.97);
  }
  return text.length < CUT_NOTE.length ? text : CUT_NOTE;
}

/** Fits texts into `tokens` together: the short stay whole, and the long share what is left. */
export async function cutToShare(
  tokens: number,
  texts: readonly string[],
  count: CountTokens,
): Promise<string[]> {
  const sizes = await Promise.all(texts.map((text) => countUpTo(tokens, text, count)));
  const shortestFirst = [...texts.keys()].sort((a, b) => sizes[a]! - sizes[b]! || 0);
  const fitted = [...texts];
  let left = tokens;
  for (const [position, index] of shortestFirst.entries()) {
    const share = Math.floor(left / (texts.length - position));
    if (sizes[index]! > share) fitted[index] = await cutTo(share, texts[index]!, count);
    left -= Math.min(sizes[index]!, share);
  }
  return fitted;
}
