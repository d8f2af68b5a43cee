// Rewrites a tool's schema in the subset that OpenAI, Anthropic, Gemini and llama.cpp all accept. The result
// only guides the model: repair-arguments.ts undoes its encodings, and the hub checks against the original.
import type { JsonObject } from '../../base/json/values.js';
import { JSON_TYPES, unique, type JsonType } from './json-value.js';
import { jsonTextKey, portableKey } from './portable-keys.js';
import {
  constraintsOf,
  contentsNote,
  describe,
  generalNotes,
  listedValues,
  valuesNote,
} from './schema-notes.js';
import { SchemaReader } from './schema-reader.js';
import type { Variant } from './variant.js';

type Portable = Record<string, unknown> & { description?: string };

/** Characters, roughly. A schema that would be larger is shown less deeply. */
const ROOM = 32_000;
const DEPTHS = [10, 5, 3, 2, 1];
const LONGEST_ENUM = 8000;

const ofType = (variants: readonly Variant[], type: JsonType): Variant[] =>
  variants.filter((variant) => variant.intendedTypes.includes(type));

const structureOf = (variants: readonly Variant[]): JsonObject[] =>
  variants.flatMap((variant) => variant.parts.filter((part) => part.properties ?? part.items));

function scalarSchema(variants: readonly Variant[], type: JsonType): Portable {
  const [keywords, note] = constraintsOf(variants, type);
  const values = listedValues(variants, type);
  // Gemini takes only strings in an enum, and no empty one.
  const isEnum =
    type === 'string' &&
    variants.every((variant) => variant.values) &&
    !values.includes('') &&
    JSON.stringify(values).length < LONGEST_ENUM;
  const isInteger = type === 'number' && variants.every((variant) => variant.isInteger);
  return {
    type: isInteger ? 'integer' : type,
    ...(isEnum && { enum: values }),
    ...keywords,
    ...describe([!isEnum && valuesNote(variants, type), note]),
  };
}

class Writer {
  private room = ROOM;
  private readonly reader: SchemaReader;
  /** The objects and arrays that enclose the place being written. */
  private readonly path: JsonObject[][] = [];

  constructor(
    schema: unknown,
    private readonly depth: number,
  ) {
    this.reader = new SchemaReader(schema);
  }

  get isFull(): boolean {
    return this.room < 0 || this.reader.isSpent;
  }

  /** Providers refuse a union at the top, so this is always one object. */
  top(): Portable {
    const { top } = this.reader;
    const schema = this.inside(top, () => this.object(top, top, false));
    const descriptions = top.map((variant) => variant.keyword('description'));
    return { ...schema, ...describe([...descriptions, schema.description]) };
  }

  private inside<Result>(variants: readonly Variant[], write: () => Result): Result {
    this.path.push(structureOf(variants));
    const result = write();
    this.path.pop();
    return result;
  }

  private value(variants: readonly Variant[], key: string): Portable {
    const described = variants.filter((variant) => variant.parts.length > 0);
    const shown = described.length > 0 ? described : variants;
    const roomBefore = this.room;
    const branches: Portable[] = [];
    const asText: JsonType[] = [];
    for (const type of JSON_TYPES) {
      const matching = ofType(shown, type);
      if (matching.length === 0) continue;
      const isContainer = type === 'object' || type === 'array';
      const branch = isContainer ? this.container(matching, type, variants) : scalarSchema(matching, type);
      if (branch) branches.push(branch);
      else asText.push(type);
    }
    if (asText.length > 0) branches.unshift(jsonText(variants, shown, asText));

    const schema: Portable = branches.length === 1 ? branches[0]! : { anyOf: branches };
    const result = { ...schema, ...describe([...generalNotes(shown, key), schema.description]) };
    // The time that notes take grows with the number of variants, even where they come out the same.
    this.room = Math.min(this.room, roomBefore - JSON.stringify(result).length) - key.length - shown.length;
    return result;
  }

  /**
   * Undefined for one that is free-form, recursive or too deep. `all` has the variants that are not shown too:
   * whatever they allow inside, repair leaves alone, so no encoding may look like it.
   */
  private container(
    variants: readonly Variant[],
    type: JsonType,
    all: readonly Variant[],
  ): Portable | undefined {
    const parents = all.filter((variant) => variant.types.includes(type));
    const structure = structureOf(variants);
    const recurs =
      structure.length > 0 && structure.every((part) => this.path.some((outer) => outer.includes(part)));
    if (recurs || this.isFull || this.path.length >= this.depth) return undefined;
    if (type === 'array') return this.inside(variants, () => this.array(variants, parents));
    if (variants.every((variant) => variant.keys.size === 0)) return undefined;
    const hasFreeForm = variants.some((variant) => variant.keys.size === 0 && !variant.isClosed);
    return this.inside(variants, () => this.object(variants, parents, hasFreeForm));
  }

  private array(arrays: readonly Variant[], parents: readonly Variant[]): Portable | undefined {
    const tupleLength = Math.max(...arrays.map((array) => array.tupleLength));
    const isFreeForm = arrays.some((array) => array.schemasAt(0).length === 0);
    if (isFreeForm || tupleLength > 16) return undefined;
    const positions = Array.from({ length: tupleLength + 1 }, (_, index) => this.reader.at(parents, index));
    const items = unique(positions.flat());
    if (items.length === 0 || items.some((item) => item.parts.length > 0 && item.isAnything))
      return undefined;
    // Merged into one `items`, the containers of a tuple could no longer be told apart.
    const isContainer = (item: Variant): boolean =>
      item.parts.length > 0 && item.types.some((type) => type === 'object' || type === 'array');
    if (tupleLength > 0 && items.some(isContainer)) return undefined;

    const order = positions
      .slice(0, -1)
      .map((position) => unique(position.flatMap((item) => item.intendedTypes)).join(' or '));
    const [keywords, note] = constraintsOf(arrays, 'array');
    return {
      type: 'array',
      items: this.value(items, ''),
      ...keywords,
      ...describe([order.length > 0 && `In order: ${order.join(', ')}`, note]),
    };
  }

  /** Several variants become one object with the keys of all. */
  private object(objects: readonly Variant[], parents: readonly Variant[], hasFreeForm: boolean): Portable {
    const properties: [string, Portable][] = [];
    const required: string[] = [];
    let takesOthers = hasFreeForm || objects.some((object) => object.invitesOtherKeys);
    for (const key of unique(objects.flatMap((object) => [...object.keys]))) {
      if (this.isFull) {
        takesOthers = true;
        break;
      }
      const variants = this.reader.at(parents, key);
      if (variants.length === 0) continue;
      properties.push([portableKey(key), this.value(variants, key)]);
      if (objects.every((object) => object.required.has(key))) required.push(portableKey(key));
    }
    if (takesOthers || (properties.length === 0 && this.path.length > 1)) {
      const lead = properties.length > 0 ? 'Any other keys, as a JSON object' : 'All keys, as a JSON object';
      properties.push([
        jsonTextKey(objects),
        { type: 'string', ...describe([lead, contentsNote(objects, 'object', false)]) },
      ]);
    }
    return {
      type: 'object',
      properties: Object.fromEntries(properties),
      ...(required.length > 0 && { required }),
      ...describe([constraintsOf(objects, 'object')[1]]),
    };
  }
}

/** A string that holds JSON. Where the tool takes strings too, it goes inside an object, to tell them apart. */
function jsonText(variants: readonly Variant[], shown: readonly Variant[], types: JsonType[]): Portable {
  const notes = types.flatMap((type) => {
    const matching = ofType(shown, type);
    return [valuesNote(matching, type), contentsNote(matching, type, true)];
  });
  const text = {
    type: 'string',
    ...describe([`A JSON ${types.join(' or ')}, written as a string`, ...notes]),
  };
  if (!variants.some((variant) => variant.types.includes('string'))) return text;
  const key = jsonTextKey(variants);
  return { type: 'object', properties: { [key]: text }, required: [key] };
}

/** One schema that every provider accepts, in which every valid call can still be made. */
export function portableSchema(schema: unknown): JsonObject {
  let result = {};
  for (const depth of DEPTHS) {
    const writer = new Writer(schema, depth);
    result = writer.top();
    if (!writer.isFull) break;
  }
  return result;
}
