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
  // SillyTavern keeps all translations in one table, so the build marks the keys of these.
  const text = translator?.translate(english, `mcp-hub:${english}`) ?? english;
  return text.replace(/\{(\w+)\}/g, (placeholder, name: string) => String(values[name] ?? placeholder));
}
