interface Translator {
  translate(english: string, key: string): string;
}

/** Kept, since `getContext()` builds a large object each time. A change of language reloads the page. */
let translator: Translator | undefined;

/**
 * `english` in SillyTavern's language, with each `{name}` filled in from `values`.
 * Give it a plain string literal: a test collects those and looks for them in every language file.
 */
export function t(english: string, values: Readonly<Record<string, string | number>> = {}): string {
  translator ??= (globalThis as { SillyTavern?: { getContext(): Translator } }).SillyTavern?.getContext();
  // The same key as in scripts/build-extension.js.
  const text = translator?.translate(english, `mcp:${english.slice(0, 20)}${english.length}`) ?? english;
  return text.replace(/\{(\w+)\}/g, (placeholder, name: string) => String(values[name] ?? placeholder));
}
