import { resolvePointer } from '../../base/json/pointer.js';
import { isObject, type JsonObject } from '../../base/json/values.js';
import { unique } from './json-value.js';
import { UNREAD, Variant } from './variant.js';

/** Each entry is one way to satisfy a schema: the parts that must all hold. */
type Ways = readonly (readonly JsonObject[])[];

const UNKNOWN: Ways = [[UNREAD]];
const MOST_WAYS = 128;
const MOST_PARTS = 32;
const MOST_HOPS = 32;
const MOST_WORK = 400_000;

/** Reads a schema one level at a time, with bounded work. What it cannot afford to read allows anything. */
export class SchemaReader {
  private work = 0;
  private readonly ways = new Map<JsonObject, Ways>();
  private readonly children = new Map<Variant, Map<string | number, readonly Variant[]>>();
  private readonly unknown = [new Variant([UNREAD])];
  /** The variants of the arguments object. */
  readonly top: readonly Variant[];

  constructor(private readonly root: unknown) {
    this.top = this.read([root, { type: 'object' }]);
  }

  get isSpent(): boolean {
    return this.work > MOST_WORK;
  }

  /** The variants of a property, or of an array's item, under any of `parents`. */
  at(parents: readonly Variant[], step: string | number): readonly Variant[] {
    const variants = parents.flatMap((parent) => this.childrenOf(parent, step));
    return variants.length > MOST_WAYS ? this.unknown : variants;
  }

  private childrenOf(parent: Variant, step: string | number): readonly Variant[] {
    // All items past a tuple are alike, and so are all keys that are not named.
    let slot = step;
    if (typeof step === 'number') slot = Math.min(step, parent.tupleLength);
    else if (!parent.keys.has(step)) slot = -1;
    const known = this.children.get(parent) ?? new Map<string | number, readonly Variant[]>();
    this.children.set(parent, known);
    if (!known.has(slot)) known.set(slot, this.read(parent.schemasAt(step)));
    return known.get(slot)!;
  }

  private read(schemas: readonly unknown[]): readonly Variant[] {
    const variants: Variant[] = [];
    for (const parts of this.combine(schemas.map((schema) => this.expand(schema, 0)))) {
      if (this.isSpent) return this.unknown;
      const variant = new Variant(parts);
      this.work += 10 + variant.keys.size + (variant.values?.size ?? 0) + variant.tupleLength;
      for (const { enum: values, required } of parts) {
        this.work += [values, required].filter(Array.isArray).reduce((sum, list) => sum + list.length, 0);
      }
      if (variant.types.length > 0) variants.push(variant);
    }
    return variants;
  }

  private expand(schema: unknown, hops: number): Ways {
    if (typeof schema === 'boolean') return schema ? [[{}]] : [];
    if (!isObject(schema) || hops > MOST_HOPS) return UNKNOWN;
    const known = this.ways.get(schema);
    if (known || this.isSpent) return known ?? UNKNOWN;
    // For a reference that leads back here.
    this.ways.set(schema, UNKNOWN);

    const expand = (inner: unknown): Ways => this.expand(inner, hops + 1);
    const either = (options: unknown[]): Ways =>
      options.length > MOST_WAYS ? UNKNOWN : options.flatMap(expand);
    const { $ref, allOf, anyOf, oneOf } = schema;
    const factors: Ways[] = [[[schema]]];
    if (typeof $ref === 'string') factors.push(expand(resolvePointer(this.root, $ref)));
    if (Array.isArray(allOf)) factors.push(this.combine(allOf.map(expand)));
    factors.push(...[anyOf, oneOf].filter(Array.isArray).map(either));
    if ('if' in schema) factors.push(either([schema.then ?? true, schema.else ?? true]));
    if (schema.dependentSchemas ?? schema.dependencies ?? schema.$dynamicRef) factors.push(UNKNOWN);

    const ways = this.combine(factors);
    this.ways.set(schema, ways);
    return ways;
  }

  /** Every way to satisfy all the factors. One that would make too many is left unread. */
  private combine(factors: readonly Ways[]): Ways {
    let ways: Ways = [[]];
    for (const factor of factors) {
      if (this.isSpent) return UNKNOWN;
      const affordable = ways.length * factor.length > MOST_WAYS ? UNKNOWN : factor;
      ways = ways.flatMap((left) =>
        affordable.map((right) => {
          const parts = unique([...left, ...right]);
          this.work += parts.length;
          return parts.length > MOST_PARTS ? [...parts.slice(0, MOST_PARTS - 1), UNREAD] : parts;
        }),
      );
    }
    return ways;
  }
}
