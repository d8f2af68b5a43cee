// What a tool asks of the user, read from MCP's `elicitation/create`. A server may send anything. No DOM.
import { isObject, listOf, recordOf, stringOf, type JsonObject } from '../../base/json/values.js';
import { t } from '../i18n/translate.js';

export interface Choice {
  readonly value: unknown;
  readonly title: string;
}

export interface FormField {
  readonly name: string;
  readonly title: string;
  readonly description: string;
  readonly isRequired: boolean;
  /** `one` and `many` are picked from `choices`. */
  readonly kind: 'text' | 'number' | 'integer' | 'one' | 'many';
  readonly format: string;
  readonly choices: readonly Choice[];
  /** Of a number, a text's length, or how many are picked. */
  readonly min: number;
  readonly max: number;
  readonly default: unknown;
}

export type Question = { readonly message: string } & (
  | { readonly kind: 'form'; readonly fields: readonly FormField[] }
  | { readonly kind: 'link'; readonly url: URL }
  /** It can only be declined. */
  | { readonly kind: 'unanswerable' }
);

/** More would freeze a phone. */
const MOST_FIELDS = 100;
const MOST_CHOICES = 500;

const BOUNDS = {
  text: ['minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  many: ['minItems', 'maxItems'],
  one: [],
} as const;

function choicesOf(schema: unknown): Choice[] {
  if (!isObject(schema)) return [];
  const titles = listOf(schema.enumNames);
  const titled = listOf(schema.oneOf ?? schema.anyOf).filter(isObject);
  const plain = listOf(schema.enum).map((value, index) => ({ const: value, title: titles[index] }));
  return [...titled, ...plain]
    .filter((option) => ['string', 'number', 'boolean'].includes(typeof option.const))
    .map(({ const: value, title }) => ({ value, title: stringOf(title) || String(value) }));
}

function kindOf({ type = 'string' }: JsonObject, choices: readonly Choice[]): FormField['kind'] | undefined {
  if (choices.length > MOST_CHOICES) return undefined;
  if (choices.length > 0) return type === 'array' ? 'many' : 'one';
  if (type === 'number' || type === 'integer') return type;
  return type === 'string' ? 'text' : undefined;
}

/** Undefined for what MCP's forms do not have, such as an object. */
function readField(name: string, schema: unknown, isRequired: boolean): FormField | undefined {
  if (!isObject(schema)) return undefined;
  const yesOrNo = [
    { value: true, title: t('Yes') },
    { value: false, title: t('No') },
  ];
  const listed = choicesOf(schema.type === 'array' ? schema.items : schema);
  const choices = schema.type === 'boolean' && listed.length === 0 ? yesOrNo : listed;
  const kind = kindOf(schema, choices);
  if (!kind) return undefined;
  const [min, max] = BOUNDS[kind].map((key) => schema[key]);
  return {
    name,
    title: stringOf(schema.title) || name,
    description: stringOf(schema.description),
    isRequired,
    kind,
    format: kind === 'text' ? stringOf(schema.format) : '',
    choices,
    min: typeof min === 'number' ? min : -Infinity,
    max: typeof max === 'number' ? max : Infinity,
    default: schema.default,
  };
}

/** Any other kind of address could run a script or start a program. */
function webAddress(text: string): URL | undefined {
  try {
    const url = new URL(text);
    return /^https?:$/.test(url.protocol) ? url : undefined;
  } catch {
    return undefined;
  }
}

export function readQuestion({
  mode = 'form',
  url: given,
  requestedSchema,
  ...params
}: JsonObject): Question {
  const message = stringOf(params.message);
  const url = mode === 'url' && webAddress(stringOf(given));
  if (url) return { kind: 'link', message, url };
  const { properties, required } = recordOf(requestedSchema);
  const schemas = Object.entries(recordOf(properties));
  if (mode !== 'form' || schemas.length > MOST_FIELDS) return { kind: 'unanswerable', message };
  const needed = listOf(required);
  const fields = schemas.flatMap(([name, schema]) => readField(name, schema, needed.includes(name)) ?? []);
  const isWhole = needed.every((name) => fields.some((field) => field.name === name));
  return isWhole ? { kind: 'form', message, fields } : { kind: 'unanswerable', message };
}
