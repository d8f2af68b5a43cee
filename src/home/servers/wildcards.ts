// Patterns for tool names, in which `*` stands for any text. Not by regular expression, which could take for ever.

export function fitsPattern(name: string, pattern: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return name === pattern;
  if (!name.startsWith(head)) return false;
  let at = head.length;
  for (const part of parts) {
    at = name.indexOf(part, at);
    if (at === -1) return false;
    at += part.length;
  }
  return name.length - tail.length >= at && name.endsWith(tail);
}

/** The patterns that the rest of a name must fit, for a name that starts with `prefix` to fit `pattern`. */
export function patternsAfter(prefix: string, pattern: string): string[] {
  const rests = new Set<string>();
  for (let end = 0; end <= pattern.length; end++) {
    const start = pattern.slice(0, end);
    if (fitsPattern(prefix, start)) rests.add(pattern.slice(start.endsWith('*') ? end - 1 : end));
  }
  rests.delete('');
  return rests.has('*') ? ['*'] : [...rests];
}

/** Patterns that allow nothing but what both lists allow. */
export function allowedByBoth(first: readonly string[], second: readonly string[]): string[] {
  const within = (patterns: readonly string[], others: readonly string[]): string[] => {
    const exact = new Set(others);
    const wildcards = others.filter((other) => other.includes('*'));
    return patterns.filter((name) => exact.has(name) || wildcards.some((other) => fitsPattern(name, other)));
  };
  return [...new Set([...within(first, second), ...within(second, first)])];
}
