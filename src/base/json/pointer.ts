// Browser code uses this file too, so it imports nothing.

export const isPointer = (reference: string): boolean => reference === '#' || reference.startsWith('#/');

/** Authors leave the "%" in a key such as `100%` as it is. */
function percentDecoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

/** What a `$ref` of the form `#/a/b` points to. Undefined if that is nothing, or the form is another. */
export function resolvePointer(root: unknown, reference: string): unknown {
  if (!isPointer(reference)) return undefined;
  let target = root;
  for (const step of reference.split('/').slice(1)) {
    const key = percentDecoded(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as Record<string, unknown>)[key];
  }
  return target;
}
