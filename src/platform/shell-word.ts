import { escapeToOneLine } from '../text/escape-controls.js';

/** A name or path within a command that the user is told to run. */
export const shellWord = (word: string): string =>
  /^[\w.:/@+-]+$/.test(word) ? word : `"${escapeToOneLine(word)}"`;
