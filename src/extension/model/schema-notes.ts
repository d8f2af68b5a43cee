// What a portable schema cannot say in keywords, it says in the description.
import type { JsonObject } from '../../base/json/values.js';
import { clip } from '../../base/text/clip.js';
import { typeOf, unique, type JsonType } from './json-value.js';
import type { Variant } from './variant.js';

const LONGEST_NOTE = 2000;
/** llama.cpp writes out a grammar rule for each repetition, and gives up at about 2,000. */
const LARGEST_COUNT = 500;

const CONSTRAINTS: Readonly<Record<JsonType, string[]>> = {
  object: ['minProperties', 'maxProperties', 'dependentRequired'],
  array: ['minItems', 'maxItems', 'uniqueItems', 'contains'],
  string: ['minLength', 'maxLength', 'pattern', 'format'],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  boolean: [],
  null: [],
};

const shortened = (text: string): string => clip(text, LONGEST_NOTE);

/** JSON for a reader, of which only the start is written, however large or deep the value. */
function show(value: unknown): string {
  let text = '';
  const write = (part: unknown): void => {
    if (typeof part !== 'object' || part === null) {
      text += JSON.stringify(typeof part === 'string' ? shortened(part) : part);
      return;
    }
    const isList = Array.isArray(part);
    let separator = '';
    text += isList ? '[' : '{';
    for (const key of isList ? part.keys() : Object.keys(part)) {
      if (text.length > LONGEST_NOTE) break;
      text += isList ? separator : `${separator}${JSON.stringify(shortened(key as string))}:`;
      write((part as Record<string, unknown>)[key]);
      separator = ',';
    }
    text += isList ? ']' : '}';
  };
  write(value);
  return shortened(text);
}

/** Joins notes into sentences. */
export function describe(notes: readonly unknown[]): { description?: string } {
  const texts = unique(
    notes.filter((note) => typeof note === 'string').map((note) => shortened(note).trim()),
  );
  const sentences = texts.filter(Boolean);
  const ended = sentences.map((text, index) =>
    index === sentences.length - 1 || /[.!?。…]$/.test(text) ? text : `${text}.`,
  );
  return ended.length > 0 ? { description: clip(ended.join(' '), 2 * LONGEST_NOTE - 1) } : {};
}

/**
 * The parts whose description counts. A reference borrows the shape of its target, which may be another parameter
 * altogether, so words beside the reference replace the target's. Alternatives keep those that tell them apart.
 */
function describingParts({ parts }: Variant, alternatives: readonly Variant[]): JsonObject[] {
  // The reader puts a target straight after its reference.
  const isTarget = (index: number): boolean => typeof parts[index - 1]?.$ref === 'string';
  return parts.filter((part, index) => {
    if (!isTarget(index)) return true;
    if (parts[index - 1]!.description) return false;
    const isReplaced = parts.some((other, at) => other.description && (at < index || !isTarget(at)));
    return !isReplaced || !alternatives.every((alternative) => alternative.parts.includes(part));
  });
}

/** What holds for a value whatever its type. A title that only repeats `key` is left out. */
export function generalNotes(variants: readonly Variant[], key: string): unknown[] {
  const letters = (text: string): string => shortened(text).toLowerCase().replace(/[\s_]/g, '');
  const alternatives = variants.filter(({ types }) => types.some((type) => type !== 'null'));
  const describing = new Set(variants.flatMap((variant) => describingParts(variant, alternatives)));
  // The outermost default is the one that holds.
  const defaulting = new Set(variants.map(({ parts }) => parts.find((part) => part.default !== undefined)));
  return unique(variants.flatMap((variant) => variant.parts)).flatMap((part) => [
    describing.has(part) &&
      (part.description ??
        (typeof part.title === 'string' && letters(part.title) !== letters(key) && part.title)),
    defaulting.has(part) && part.default !== null && `Default: ${show(part.default)}`,
    part.not !== undefined && `Must not match ${show(part.not)}`,
  ]);
}

function isPortableBound(keyword: string, bound: unknown): boolean {
  if (/^m..imum$/.test(keyword)) return Number.isFinite(bound);
  const isCount = Number.isInteger(bound) && (bound as number) >= 0 && (bound as number) <= LARGEST_COUNT;
  return isCount && /^m..(Items|Length)$/.test(keyword);
}

/** Splits the constraints on one type into keywords that every provider takes, and a note with the rest. */
export function constraintsOf(
  variants: readonly Variant[],
  type: JsonType,
): [Record<string, unknown>, string] {
  const keywords: Record<string, unknown> = {};
  const alternatives = variants.map((variant) => {
    const notes = CONSTRAINTS[type].flatMap((keyword) => {
      const value = variant.keyword(keyword);
      // Zod gives every integer these bounds, which tell a model nothing.
      const isNoise = typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER;
      if (value === undefined || value === false || isNoise) return [];
      if (variants.length > 1 || !isPortableBound(keyword, value)) {
        return `${keyword}: ${typeof value === 'string' ? shortened(value) : show(value)}`;
      }
      keywords[keyword] = value;
      return [];
    });
    if (type === 'object' && variants.length > 1 && variant.required.size > 0) {
      notes.push(`needs ${[...variant.required].map(shortened).slice(0, 50).join(', ')}`);
    }
    return notes.join(', ');
  });
  const distinct = unique(alternatives);
  const text = distinct.filter(Boolean).join('; or ');
  return [keywords, text && `(${text}${distinct.includes('') ? '; or other' : ''})`];
}

export function listedValues(variants: readonly Variant[], type: JsonType): unknown[] {
  const values = variants.flatMap((variant) => [...(variant.values ?? [])]);
  return unique(values.filter((value) => typeOf(value) === type));
}

export function valuesNote(variants: readonly Variant[], type: JsonType): string {
  const values = type === 'null' ? [] : listedValues(variants, type);
  const lead = variants.every((variant) => variant.values) ? 'One of' : 'For example';
  return values.length > 0 ? `${lead} ${show(values)}` : '';
}

/** What a model needs to know to write, as JSON text, an object or array whose schema it does not see. */
export function contentsNote(variants: readonly Variant[], type: JsonType, withNamedKeys: boolean): string {
  const isObject = type === 'object';
  const keys = isObject && withNamedKeys ? unique(variants.flatMap((variant) => [...variant.keys])) : [];
  const keywords = isObject
    ? ['additionalProperties', 'patternProperties', 'propertyNames']
    : ['prefixItems', 'items'];
  const rules = keywords.flatMap((keyword) => {
    const rule = variants
      .map((variant) => variant.keyword(keyword))
      .find((value) => typeof value === 'object');
    const text = rule ? show(rule) : '{}';
    const isEmpty = text === '{}' || (keyword === 'propertyNames' && text === '{"type":"string"}');
    return isEmpty ? [] : `${keyword}: ${text}`;
  });
  const text = [...(keys.length > 0 ? [`keys: ${show(keys)}`] : []), ...rules].join(', ');
  return text && `(${text})`;
}
