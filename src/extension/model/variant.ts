import { listOf, recordOf, type JsonObject } from '../../base/json/values.js';
import { JSON_TYPES, typeOf, unique, type JsonType } from './json-value.js';

/** Stands for a part of a schema that could not be read, and so may allow anything. */
export const UNREAD: JsonObject = { additionalProperties: true };

/** Keywords that tell what an author who wrote no `type` had in mind. */
const TYPE_HINTS: readonly [JsonType, string[]][] = [
  ['object', ['properties', 'required', 'patternProperties']],
  ['array', ['items', 'prefixItems']],
  ['string', ['pattern', 'minLength', 'maxLength']],
  ['number', ['minimum', 'maximum']],
];

const typesOf = (type: unknown): unknown[] => (Array.isArray(type) ? type.slice(0, 7) : [type]);

function allowsType({ type, nullable }: JsonObject, wanted: JsonType): boolean {
  if (type === undefined || (wanted === 'null' && nullable === true)) return true;
  const types = typesOf(type);
  return types.includes(wanted) || (wanted === 'number' && types.includes('integer'));
}

const propertiesOf = ({ properties }: JsonObject): JsonObject => recordOf(properties);
const tupleOf = (part: JsonObject): readonly unknown[] => listOf(part.prefixItems ?? part.items);

/**
 * One way to satisfy a schema: by meeting all of `parts`, whose references and unions are already resolved.
 * It may allow more than the schema does, never less. With no parts, it is a place that nothing describes.
 */
export class Variant {
  /** From `const` or `enum`. */
  readonly values: ReadonlySet<unknown> | undefined;
  readonly types: readonly JsonType[];
  readonly keys: ReadonlySet<string>;
  readonly required: ReadonlySet<string>;
  readonly tupleLength: number;

  constructor(readonly parts: readonly JsonObject[]) {
    const lists = parts.map((part) => ('const' in part ? [part.const] : part.enum)).filter(Array.isArray);
    const shortest = lists.sort((first, second) => first.length - second.length)[0];
    this.values = shortest && new Set(shortest);
    this.types = JSON_TYPES.filter(
      (type) =>
        parts.every((part) => allowsType(part, type)) &&
        (shortest?.some((value) => typeOf(value) === type) ?? true),
    );
    const required = parts.flatMap((part) => listOf(part.required));
    this.required = new Set(required.filter((key) => typeof key === 'string'));
    this.keys = new Set([...parts.flatMap((part) => Object.keys(propertiesOf(part))), ...this.required]);
    this.tupleLength = Math.max(0, ...parts.map((part) => tupleOf(part).length));
  }

  /** The types worth offering to a model. */
  get intendedTypes(): readonly JsonType[] {
    if (this.types.length < JSON_TYPES.length || this.keyword('type')) return this.types;
    const hint = TYPE_HINTS.find(([, keywords]) => keywords.some((keyword) => this.keyword(keyword)));
    return hint ? [hint[0]] : this.types;
  }

  get isAnything(): boolean {
    return this.intendedTypes.length === JSON_TYPES.length;
  }

  get isInteger(): boolean {
    return this.parts.some(({ type }) => {
      const types = typesOf(type);
      return types.includes('integer') && !types.includes('number');
    });
  }

  get isClosed(): boolean {
    return this.parts.some((part) => part.additionalProperties === false && !part.patternProperties);
  }

  /** Whether the author asks for keys beyond the named ones, as opposed to not forbidding them. */
  get invitesOtherKeys(): boolean {
    return !this.isClosed && this.parts.some((part) => part.additionalProperties || part.patternProperties);
  }

  keyword(name: string): unknown {
    return this.parts.find((part) => part[name] !== undefined)?.[name];
  }

  /** Looks at the type and at lists of values, not inside objects or arrays. */
  accepts(value: unknown): boolean {
    if (!this.types.includes(typeOf(value))) return false;
    return typeof value === 'object' || (this.values?.has(value) ?? true);
  }

  /** The schemas that a property must all meet, or, for a number, an array's item. */
  schemasAt(step: string | number): unknown[] {
    const schemas = this.parts.map((part) => {
      if (typeof step === 'number') {
        const rest = Array.isArray(part.items) ? part.additionalItems : part.items;
        return tupleOf(part)[step] ?? rest;
      }
      if (Object.hasOwn(propertiesOf(part), step)) return propertiesOf(part)[step];
      // Patterns are never run here: one of them could stall the page.
      const rest = part.patternProperties ? undefined : part.additionalProperties;
      return rest === true ? undefined : rest;
    });
    return unique(schemas.filter((schema) => schema !== undefined));
  }
}
