// Browser code uses this file too, so it imports nothing.

/** The start of a longer text, and "…". Never half an emoji, for which a model provider may refuse a request. */
export function clip(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength).replace(/\p{Cs}$/u, '')}…` : text;
}
