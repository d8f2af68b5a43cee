import { unescape } from 'node:querystring';
import type { JsonSchema } from './ajv.js';

export const isPointer = (reference: string): boolean => reference === '#' || reference.startsWith('#/');

/** What a `$ref` of the form `#/a/b` points to, if anything. */
export function resolvePointer(root: JsonSchema, reference: string): unknown {
  let target: unknown = root;
  for (const step of reference.split('/').slice(1)) {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    if (typeof target !== 'object' || target === null || !Object.hasOwn(target, key)) return undefined;
    target = (target as JsonSchema)[key];
  }
  return target;
}

/** Keywords whose values are data, in which a "$ref" means nothing. */
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'example', 'examples']);

/** A `$ref` that leads nowhere. The hub never fetches one. */
export function danglingReference(root: JsonSchema): string | undefined {
  const references: string[] = [];
  let hasInnerIds = false;
  const visit = (node: unknown): void => {
    if (typeof node !== 'object' || node === null) return;
    for (const [key, value] of Object.entries(node)) {
      if (typeof value !== 'string') {
        if (!DATA_KEYWORDS.has(key)) visit(value);
      } else if (key === '$ref') references.push(value);
      else if (key === '$id' && node !== root) hasInnerIds = true;
    }
  };
  visit(root);
  // An "$id" changes what references mean. Ajv works those out at the first call.
  if (hasInnerIds) return undefined;
  return references.find((reference) =>
    isPointer(reference)
      ? resolvePointer(root, reference) === undefined
      : !reference.startsWith('#') && !root.$id,
  );
}
