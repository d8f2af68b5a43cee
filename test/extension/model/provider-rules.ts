// What providers accept, and how a model would write a call, stated without the product's help.
import { Ajv2020 } from 'ajv/dist/2020.js';
import { safeName } from '../../../src/protocol/safe-name.js';

const KEYWORDS_BY_TYPE: Record<string, string[]> = {
  object: ['properties', 'required'],
  array: ['items', 'minItems', 'maxItems'],
  string: ['enum', 'minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  boolean: [],
  null: [],
};

/** The reasons for which some provider would refuse a schema. */
export function objections(schema: any, path = '#'): string[] {
  const found: string[] = [];
  const expect = (holds: unknown, what: string) => holds || found.push(`${path}: ${what}`);
  expect(path !== '#' || schema.type === 'object', 'the top is not an object');
  expect(schema.description === undefined || typeof schema.description === 'string', 'description');
  const allowed = schema.anyOf ? ['anyOf'] : ['type', ...(KEYWORDS_BY_TYPE[schema.type] ?? [])];
  for (const keyword of Object.keys(schema)) expect([...allowed, 'description'].includes(keyword), keyword);
  if (schema.anyOf) {
    expect(schema.anyOf.length > 1, 'a union of fewer than two');
    return [...found, ...schema.anyOf.flatMap((branch: any) => objections(branch, `${path}/anyOf`))];
  }
  expect(typeof schema.type === 'string' && schema.type in KEYWORDS_BY_TYPE, 'no single type');
  expect(schema.enum?.length !== 0, 'an empty enum');
  expect(schema.enum?.every((value: unknown) => typeof value === 'string' && value) ?? true, 'enum values');
  for (const bound of ['minLength', 'maxLength', 'minItems', 'maxItems'])
    expect(!(schema[bound] >= 1900), bound);
  if (schema.type === 'array') found.push(...objections(schema.items ?? {}, `${path}/items`));
  if (schema.type !== 'object') return found;

  const keys = Object.keys(schema.properties ?? {});
  expect(schema.properties && (keys.length > 0 || path === '#'), 'no properties');
  for (const key of schema.required ?? []) expect(keys.includes(key), `${key} is required but not described`);
  for (const key of keys) {
    expect(/^[A-Za-z0-9_.-]{1,64}$/.test(key), `the key ${key}`);
    found.push(...objections(schema.properties[key], `${path}/${key}`));
  }
  return found;
}

const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  ownProperties: true,
});

export function validatorOf(schema: any) {
  const validate = ajv.compile(schema);
  ajv.removeSchema();
  return (value: unknown) => validate(value);
}

const IMPOSSIBLE = Symbol('impossible');
const JSON_KEY = '_as_json';
const isObject = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);

function expressObject(value: any, { properties, required = [] }: any) {
  const wrapper = properties[JSON_KEY];
  if (required.includes(JSON_KEY)) {
    const text = express(value, wrapper);
    return text === IMPOSSIBLE ? text : { [JSON_KEY]: text };
  }
  if (!isObject(value)) return IMPOSSIBLE;
  const named: [string, unknown][] = [];
  const others: [string, unknown][] = [];
  for (const [key, part] of Object.entries(value)) {
    const shownKey = [key, safeName(key)].find((name) => Object.hasOwn(properties, name));
    const written = shownKey === undefined ? IMPOSSIBLE : express(part, properties[shownKey]);
    if (written === IMPOSSIBLE) others.push([key, part]);
    else named.push([shownKey!, written]);
  }
  if (others.length === 0) return Object.fromEntries(named);
  if (!wrapper) return IMPOSSIBLE;
  return { ...Object.fromEntries(named), [JSON_KEY]: JSON.stringify(Object.fromEntries(others)) };
}

/** The value as a model that uses only the keys it is shown would write it; a symbol if it could not. */
export function express(value: any, portable: any): any {
  if (portable.anyOf) {
    const written = portable.anyOf.map((branch: any) => express(value, branch));
    return (
      written[written.findIndex((way: unknown) => way !== IMPOSSIBLE)] ??
      (written.includes(null) ? null : IMPOSSIBLE)
    );
  }
  const asText = /A JSON (.*?), written as a string/.exec(portable.description ?? '')?.[1];
  if (asText) {
    const fits = Array.isArray(value)
      ? asText.includes('array')
      : isObject(value) && asText.includes('object');
    return fits ? JSON.stringify(value) : IMPOSSIBLE;
  }
  if (portable.type === 'object') return expressObject(value, portable);
  if (portable.type === 'array') {
    const items = Array.isArray(value) ? value.map((item) => express(item, portable.items)) : [IMPOSSIBLE];
    return items.includes(IMPOSSIBLE) ? IMPOSSIBLE : items;
  }
  const type = value === null ? 'null' : typeof value;
  return type === portable.type.replace('integer', 'number') ? value : IMPOSSIBLE;
}
