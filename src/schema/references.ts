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

/** A `$ref` that leads nowhere. The hub never fetches one. */
export function danglingReference(root: JsonSchema, subschemas: readonly JsonSchema[]): string | undefined {
  // An inner "$id" changes what references mean. Ajv works those out at the first call.
  if (subschemas.some((subschema) => subschema !== root && subschema.$id !== undefined)) return undefined;
  const anchors = new Set(subschemas.flatMap(({ $anchor, $dynamicAnchor }) => [$anchor, $dynamicAnchor]));
  const leadsSomewhere = (reference: string): boolean => {
    if (isPointer(reference)) return resolvePointer(root, reference) !== undefined;
    return reference.startsWith('#') ? anchors.has(reference.slice(1)) : root.$id !== undefined;
  };
  const references = subschemas.map(({ $ref }) => $ref).filter(($ref) => typeof $ref === 'string');
  return references.find((reference) => !leadsSomewhere(reference));
}
