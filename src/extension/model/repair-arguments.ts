// Undoes the encodings of portable-schema.ts and mends models' usual slips. A value changes only where the
// original schema rules it out, so valid arguments pass as they are; what cannot be mended is left for the
// hub to refuse in words that the model can act on.
import { isObject, type JsonObject } from '../../base/json/values.js';
import { typeOf } from './json-value.js';
import { jsonTextKey, portableKey } from './portable-keys.js';
import { SchemaReader } from './schema-reader.js';
import type { Variant } from './variant.js';

/** The hub's default nesting limit. */
const DEEPEST = 128;

/** Undefined for text that is not JSON. It must not lose the digits of a large number. */
type Parse = (text: string) => unknown;

const accepts = (variants: readonly Variant[], value: unknown): boolean =>
  variants.some((variant) => variant.accepts(value));

const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'string' && value.trim() === '');

function fromText(text: string, variants: readonly Variant[], parse: Parse): unknown {
  let value = parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  // Some models encode twice.
  if (typeof value === 'string') value = parse(value);
  if (value === undefined || typeof value === 'string') return text;
  return variants.some((variant) => variant.types.includes(typeOf(value))) ? value : text;
}

function unwrapJsonText(object: JsonObject, variants: readonly Variant[], parse: Parse): unknown {
  const key = jsonTextKey(variants);
  if (!Object.hasOwn(object, key)) return object;
  const { [key]: text, ...named } = object;
  if (isBlank(text)) return named;
  const inner = typeof text === 'string' ? parse(text) : text;
  if (isObject(inner)) return { ...named, ...inner };
  return inner !== undefined && Object.keys(named).length === 0 ? inner : object;
}

class Repairer {
  readonly reader: SchemaReader;
  private readonly renamedKeys = new Map<Variant, Map<string, string>>();

  constructor(
    schema: unknown,
    private readonly parse: Parse,
  ) {
    this.reader = new SchemaReader(schema);
  }

  value(given: unknown, variants: readonly Variant[], depth: number): unknown {
    if (depth > DEEPEST) return given;
    let value = given;
    if (typeof value === 'string' && !accepts(variants, value)) value = fromText(value, variants, this.parse);
    if (isObject(value)) value = unwrapJsonText(value, variants, this.parse);
    if (typeof value !== 'object' || value === null) return value;

    const matching = variants.filter((variant) => variant.accepts(value));
    if (matching.length === 0) return value;
    if (!Array.isArray(value)) return this.object(value as JsonObject, matching, depth);
    return value.map((item, index) => this.value(item, this.reader.at(matching, index), depth + 1));
  }

  private object(object: JsonObject, objects: readonly Variant[], depth: number): JsonObject {
    const entries = new Map(
      Object.entries(object).map(([key, value]) => [this.originalKey(key, objects), value]),
    );
    const complete = objects.filter(
      ({ required }) => required.size <= entries.size && [...required].every((key) => entries.has(key)),
    );
    const candidates = complete.length > 0 ? complete : objects;
    for (const [key, value] of entries) {
      const variants = this.reader.at(candidates, key);
      const isLeftOut =
        isBlank(value) &&
        !variants.some((variant) => variant.types.includes(typeOf(value))) &&
        !candidates.every((candidate) => candidate.required.has(key));
      if (isLeftOut) entries.delete(key);
      else entries.set(key, this.value(value, variants, depth + 1));
    }
    return Object.fromEntries(entries);
  }

  private originalKey(key: string, objects: readonly Variant[]): string {
    if (objects.some((object) => object.keys.has(key))) return key;
    for (const object of objects) {
      if (!this.renamedKeys.has(object)) {
        this.renamedKeys.set(object, new Map([...object.keys].map((named) => [portableKey(named), named])));
      }
      const original = this.renamedKeys.get(object)!.get(key);
      if (original !== undefined) return original;
    }
    return key;
  }
}

/** The arguments that a model meant, given those that it sent. `args` itself is never changed. */
export function repairArguments(args: unknown, originalSchema: unknown, parse: Parse): unknown {
  if (isBlank(args) || args === 'null') return {};
  const repairer = new Repairer(originalSchema, parse);
  return repairer.value(args, repairer.reader.top, 0);
}
