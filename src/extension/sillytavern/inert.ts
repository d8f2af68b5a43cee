const MACRO_OR_TAG = /\{(?=\\*\{)|<(?=[a-z/!?])/gi;

/** Text that looks the same but holds no macro and no tag. Backslashes count for nothing: scripts strip them. */
export const inert = (text: string): string => text.replace(MACRO_OR_TAG, '$&\u200b');

/** The same for HTML that SillyTavern has built, whose own tags must stay. */
export const withoutMacros = (html: string): string => html.replace(/\{(?=\\*\{)/g, '{\u200b');

/** JSON that parses to exactly `value`, and holds no macro and no tag. */
export function inertJson(value: unknown): string {
  // Neither can stand outside a string, where an escape would be wrong.
  return JSON.stringify(value ?? null).replace(MACRO_OR_TAG, (sign) =>
    sign === '{' ? '\\u007b' : '\\u003c',
  );
}
