import { safeName } from '../../protocol/safe-name.js';
import type { Variant } from './variant.js';

/** Anthropic refuses any other key. */
export const portableKey = (key: string): string => (/^[\w.-]{1,64}$/.test(key) ? key : safeName(key));

/**
 * The key of a string that holds JSON where a bare string will not do: among an object's named keys, or
 * where the tool takes strings too, so that a bare one would be ambiguous.
 */
export function jsonTextKey(objects: readonly Variant[]): string {
  const key = '_as_json';
  return objects.some((object) => object.keys.has(key)) ? safeName(`${key}.`) : key;
}
