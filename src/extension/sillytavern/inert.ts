// Scripts expand macros in text, show it as HTML, and strip a backslash before a brace.

/** Invisible. Two characters that no text has together, so that a tool's own zero-width spaces are safe. */
export const BREAK = '\u200b\u2063';

/** The first character of a macro, a tag, an escaped brace, or a BREAK that the text itself holds. */
const LIVE = /\{(?=\\*\{)|<(?=[a-z/!?])|\\(?=[{}])|\u200b(?=\u2063)/gi;
/** The same in JSON, where a backslash is written twice. None of it can stand outside a string. */
const LIVE_IN_JSON = /\{(?=\\*\{)|<(?=[a-z/!?])|\\\\(?=[{}])|\u200b/gi;

/** Text that looks the same, but that a script passes on without running or altering any of it. */
export const inert = (text: string): string => text.replace(LIVE, `$&${BREAK}`);

/** Undoes `inert`, also for a part of the text. */
export const exact = (text: string): string => text.replaceAll(BREAK, '');

/** Inert JSON that parses to exactly `value`. */
export const inertJson = (value: unknown): string =>
  JSON.stringify(value ?? null).replace(
    LIVE_IN_JSON,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
