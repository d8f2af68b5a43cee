import { isPointer, resolvePointer } from '../../base/json/pointer.js';
import type { JsonObject } from '../../base/json/values.js';

type Subschema = Record<string, unknown>;

/** Keywords whose values are data, in which a "$ref" means nothing. */
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'example', 'examples']);
/** Keywords whose values have names for keys, in which a "default" means nothing. */
const NAMING_KEYWORDS = new Set([
  'properties',
  'patternProperties',
  '$defs',
  'definitions',
  'dependencies',
  'dependentSchemas',
]);

/** A schema and every schema inside it. */
export function subschemasOf(root: object): Subschema[] {
  const found: Subschema[] = [];
  const visit = (node: unknown, isNaming: boolean): void => {
    if (typeof node !== 'object' || node === null) return;
    const hasKeywords = !isNaming && !Array.isArray(node);
    if (hasKeywords) found.push(node as Subschema);
    for (const [key, value] of Object.entries(node)) {
      if (!hasKeywords || !DATA_KEYWORDS.has(key)) visit(value, hasKeywords && NAMING_KEYWORDS.has(key));
    }
  };
  visit(root, false);
  return found;
}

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
