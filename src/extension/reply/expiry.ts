// Which replies still have their calls in the prompt. The chat keeps all of them.

export const DEFAULT_REPLIES_KEPT = 2;
const LONGEST_STEP = 3;

/**
 * How many of a character's latest replies keep their calls, when it has made `count` and the user wants `atLeast`.
 * Taking calls out changes the prompt from there on, which a provider's cache must then read again. So they go
 * a few replies at a time.
 */
export function repliesThatKeepCalls(count: number, atLeast: number): number {
  if (atLeast <= 0) return 0;
  if (count <= atLeast) return count;
  return atLeast + ((count - atLeast) % Math.min(LONGEST_STEP, 2 * atLeast - 1));
}
