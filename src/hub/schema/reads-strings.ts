import { STAND_IN_LENGTH } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';

const READ_INSIDE = new Set(['minLength', 'maxLength', 'pattern', 'uniqueItems']);
const COMPARE = new Set(['const', 'enum']);

/**
 * False only if the schema can tell no long string from another, nor from a stand-in. Every key is taken for a
 * keyword, since a "$ref" can make a schema of any part.
 */
export function readsLongStrings(schema: JsonObject): boolean {
  const visit = (node: unknown, isCompared: boolean): boolean => {
    if (typeof node === 'string') return isCompared && node.length >= STAND_IN_LENGTH;
    if (typeof node !== 'object' || node === null) return false;
    return Object.entries(node).some(
      ([key, value]) => READ_INSIDE.has(key) || visit(value, isCompared || COMPARE.has(key)),
    );
  };
  return visit(schema, false);
}
