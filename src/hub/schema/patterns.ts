import { createRequire } from 'node:module';
import type * as Re2 from 're2js';

export interface Matcher {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this text. */
  toString(): string;
}

/** Matches in linear time. Undefined for a pattern beyond RE2, such as one with a lookahead. */
export function linearMatcher(pattern: string): Matcher | undefined {
  // Loaded on first use: it is large, and most schemas have no pattern.
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
  try {
    const compiled = RE2JS.compile(RE2JS.translateRegExp(pattern));
    return { test: (text) => compiled.test(text), toString: () => pattern };
  } catch {
    return undefined;
  }
}

/** May take exponential time to match. Many schemas use escapes that Unicode mode refuses, such as `\-`. */
export function backtrackingMatcher(pattern: string): Matcher | undefined {
  for (const flags of ['u', '']) {
    try {
      return new RegExp(pattern, flags);
    } catch {
      continue;
    }
  }
  return undefined;
}
