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
