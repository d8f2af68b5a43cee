import { isPointer, resolvePointer } from '../json/pointer.js';
import type { JsonSchema } from './ajv.js';

/** A `$ref` that leads nowhere. The hub never fetches one. */
export function danglingReference(root: JsonSchema, subschemas: readonly JsonSchema[]): string | undefined {
  const references = subschemas.map(({ $ref }) => $ref).filter(($ref) => typeof $ref === 'string');
  if (references.length === 0) return undefined;
  // An inner "$id" changes what references mean. Ajv works those out at the first call.
  if (subschemas.some((subschema) => subschema !== root && subschema.$id !== undefined)) return undefined;
  const anchors = new Set(subschemas.flatMap(({ $anchor, $dynamicAnchor }) => [$anchor, $dynamicAnchor]));
  const leadsSomewhere = (reference: string): boolean => {
    if (isPointer(reference)) return resolvePointer(root, reference) !== undefined;
    return reference.startsWith('#') ? anchors.has(reference.slice(1)) : root.$id !== undefined;
  };
  return references.find((reference) => !leadsSomewhere(reference));
}
