// A tool as a line in the manner of TypeScript, which models read well and which costs far less than JSON Schema.
import { isObject, listOf, recordOf, type JsonObject } from '../../../base/json/values.js';
import { unique } from '../../model/json-value.js';
import type { Definition } from '../transcript.js';

const LIMITS = {
  minimum: 'min',
  maximum: 'max',
  minItems: 'min items',
  maxItems: 'max items',
  minLength: 'min length',
  maxLength: 'max length',
  format: 'format',
  pattern: 'pattern',
  default: 'default',
};

const oneLine = (text: unknown): string => (typeof text === 'string' ? text.replace(/\s+/g, ' ').trim() : '');
const nameOf = (key: string): string => (/^[\w.$-]+$/.test(key) ? key : JSON.stringify(key));

function fields({ properties, required }: JsonObject): string {
  const written = Object.entries(recordOf(properties)).map(
    ([key, schema]) => `${nameOf(key)}${listOf(required).includes(key) ? '' : '?'}: ${described(schema)}`,
  );
  return `{${written.join(', ')}}`;
}

function alternatives(schema: JsonObject): string[] {
  const values = 'const' in schema ? [schema.const] : listOf(schema.enum);
  if (values.length > 0) return values.map((value) => JSON.stringify(value));
  const options = listOf(schema.anyOf ?? schema.oneOf);
  if (options.length > 0) return options.map(described);
  return [schema.type ?? (schema.properties ? 'object' : 'any')].flat().map((type) => {
    if (type === 'object' && schema.properties) return fields(schema);
    if (type !== 'array') return oneLine(type);
    const item = described(schema.items);
    const isSimple =
      /^\w+$/.test(item) || (item.endsWith('}') && item.startsWith('{') && !item.includes('}|'));
    return isSimple ? `${item}[]` : `(${item})[]`;
  });
}

function described(schema: unknown): string {
  if (!isObject(schema)) return 'any';
  const limits = Object.entries(LIMITS)
    .filter(([keyword]) => schema[keyword] !== undefined)
    .map(([keyword, label]) => `${label} ${JSON.stringify(schema[keyword])}`);
  const note = [oneLine(schema.description), ...limits].filter(Boolean).join('; ');
  return unique(alternatives(schema)).join('|') + (note && ` (${note})`);
}

/** `parameters` is a portable schema, so it has no references. */
export function signature({ name, description, parameters }: Definition): string {
  const about = [description, parameters.description].map(oneLine).filter(Boolean).join(' ');
  return `- ${nameOf(name)} ${fields(parameters)}${about && `: ${about}`}`;
}
