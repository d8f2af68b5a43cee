import { STAND_IN_LENGTH } from '../json/raw-json.js';
import type { JsonSchema } from './ajv.js';

const READ_INSIDE = new Set(['minLength', 'maxLength', 'pattern', 'uniqueItems']);
const COMPARE = new Set(['const', 'enum']);

/**
 * False only if the schema can tell no long string from another, nor from a stand-in. Every key is taken for a
 * keyword, since a "$ref" can make a schema of any part.
 */
export function readsLongStrings(schema: JsonSchema): boolean {
  const visit = (node: unknown, isCompared: boolean): boolean => {
    if (typeof node === 'string') return isCompared && node.length >= STAND_IN_LENGTH;
    if (typeof node !== 'object' || node === null) return false;
    return Object.entries(node).some(
      ([key, value]) => READ_INSIDE.has(key) || visit(value, isCompared || COMPARE.has(key)),
    );
  };
  return visit(schema, false);
}
