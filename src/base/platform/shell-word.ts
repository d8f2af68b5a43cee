import { escapeToOneLine } from '../text/escape-controls.js';

const ACTIVE_IN_SH_QUOTES = /["$`!\\]/;
/** In cmd or in PowerShell, which also ends a string at a curly quote. */
const ACTIVE_IN_WINDOWS_QUOTES = /["$`!%\u201c-\u201e]/g;

/** Quotes a name or path for a command that the user is told to run. It may come from a stranger's config. */
export function shellWord(word: string, platform: NodeJS.Platform = process.platform): string {
  if (/^[\w/][\w.:/@+-]*$/.test(word)) return word;
  const text = escapeToOneLine(word);
  // No quoting of these works in both cmd and PowerShell, so each becomes a "?" for the user to fill in.
  if (platform === 'win32') return `"${text.replace(ACTIVE_IN_WINDOWS_QUOTES, '?')}"`;
  // Double quotes where they will do, since a command from a container may be typed into cmd.
  return ACTIVE_IN_SH_QUOTES.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}
