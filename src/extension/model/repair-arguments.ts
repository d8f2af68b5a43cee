// Undoes the encodings of portable-schema.ts and mends models' usual slips. A value changes only where the
// original schema rules it out, so valid arguments pass as they are; what cannot be mended is left for the
// hub to refuse in words that the model can act on.
import { isObject, type JsonObject } from '../../base/json/values.js';
import type { ExactJson } from './exact-json.js';
import { typeOf } from './json-value.js';
import { jsonTextKey, portableKey } from './portable-keys.js';
import { SchemaReader } from './schema-reader.js';
import type { Variant } from './variant.js';

/** The hub's default nesting limit. */
const DEEPEST = 128;

const accepts = (variants: readonly Variant[], value: unknown): boolean =>
  variants.some((variant) => variant.accepts(value));

const isBlank = (value: unknown): boolean =>
  value === undefined || value === null || (typeof value === 'string' && value.trim() === '');

function takesBlank(variant: Variant, blank: unknown): boolean {
  const minLength = variant.keyword('minLength');
  const isTooShort = typeof blank === 'string' && typeof minLength === 'number' && blank.length < minLength;
  return variant.accepts(blank) && !isTooShort;
}

/** Models write an id or a postcode without quotes. */
function fromScalar(value: number | boolean, variants: readonly Variant[], json: ExactJson): unknown {
  const plain = typeof value === 'number' ? json.plain(value) : value;
  const text = json.asWritten(value);
  return !accepts(variants, plain) && accepts(variants, text) ? text : plain;
}

function fromText(text: string, variants: readonly Variant[], json: ExactJson): unknown {
  let value = json.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  // Some models encode twice.
  if (typeof value === 'string') value = json.parse(value);
  if (value === undefined || typeof value === 'string') return text;
  return variants.some((variant) => variant.types.includes(typeOf(value))) ? value : text;
}

function unwrapJsonText(object: JsonObject, variants: readonly Variant[], json: ExactJson): unknown {
  const key = jsonTextKey(variants);
  if (!Object.hasOwn(object, key)) return object;
  const { [key]: text, ...named } = object;
  if (isBlank(text)) return named;
  const inner = typeof text === 'string' ? json.parse(text) : text;
  if (isObject(inner)) return { ...named, ...inner };
  return inner !== undefined && Object.keys(named).length === 0 ? inner : object;
}

class Repairer {
  readonly reader: SchemaReader;
  private readonly renamedKeys = new Map<Variant, Map<string, string>>();

  constructor(
    schema: unknown,
    private readonly json: ExactJson,
  ) {
    this.reader = new SchemaReader(schema);
  }

  value(given: unknown, variants: readonly Variant[], depth: number): unknown {
    if (depth > DEEPEST) return given;
    let value = given;
    if (typeof value === 'string' && !accepts(variants, value)) value = fromText(value, variants, this.json);
    if (isObject(value)) value = unwrapJsonText(value, variants, this.json);
    if (typeof value === 'number' || typeof value === 'boolean')
      return fromScalar(value, variants, this.json);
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
        !variants.some((variant) => takesBlank(variant, value)) &&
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

/** The arguments that a model meant, given those that it sent. `args` came from `json`, and is never changed. */
export function repairArguments(args: unknown, originalSchema: unknown, json: ExactJson): unknown {
  if (isBlank(args) || args === 'null') return {};
  const repairer = new Repairer(originalSchema, json);
  return repairer.value(args, repairer.reader.top, 0);
}
