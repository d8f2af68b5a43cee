import { isPointer, resolvePointer } from '../../base/json/pointer.js';
import type { JsonObject } from '../../base/json/values.js';

/** A `$ref` that leads nowhere. The hub never fetches one. */
export function danglingReference(root: JsonObject, subschemas: readonly JsonObject[]): string | undefined {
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
