/** Control characters other than line feed and tab, and the marks that reorder or break lines. */
const UNSAFE_IN_TEXT = /[^\P{Cc}\n\t]|[\p{Bidi_Control}\u2028\u2029]/gu;

const asEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Makes outside text safe for a terminal. JSON stays JSON with the same value. */
export function escapeControls(text: string): string {
  return text.replace(UNSAFE_IN_TEXT, asEscape);
}

/** The same for a table cell or a log line, where a line break could pass for the hub's own output. */
export function escapeToOneLine(text: string): string {
  return escapeControls(text).replaceAll('\n', '\\n').replaceAll('\t', '\\t');
}
