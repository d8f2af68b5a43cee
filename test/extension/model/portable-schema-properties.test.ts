import t from 'tap';
import { portableSchema } from '../../../src/extension/model/portable-schema.js';
import { fits } from '../../support/fits.js';
import { repairArguments } from '../../support/repair.js';
import { express, objections } from './provider-rules.js';

const field = (schema: unknown, rest = {}) =>
  (portableSchema({ type: 'object', properties: { field: schema }, ...rest }) as any).properties.field;
const range = (length: number) => Array.from({ length }, (_, index) => index);

void t.test('a plain schema keeps its form, and parameters named like keywords survive', async (t) => {
  const properties = {
    title: { type: 'string', description: 'The heading', maxLength: 80 },
    default: { type: 'array', items: { type: 'string', enum: ['a', 'b'] } },
    const: { type: 'integer', minimum: 1 },
  };
  const schema = { type: 'object', properties, required: ['title'] };
  const extras = { $schema: 'x', additionalProperties: false, $defs: { unused: { type: 'string' } } };
  t.strictSame(portableSchema({ ...schema, ...extras }), schema);
  t.strictSame(portableSchema({}), { type: 'object', properties: {} });
});

void t.test('a dropped constraint moves into the description', async (t) => {
  t.strictSame(
    field({ type: 'string', description: 'An id', format: 'uuid', pattern: '\\d', maxLength: 4000 }),
    {
      type: 'string',
      description: 'An id. (maxLength: 4000, pattern: \\d, format: uuid)',
    },
  );
  t.strictSame(field({ type: 'integer', enum: [1, 2], default: 1 }), {
    type: 'integer',
    description: 'Default: 1. One of [1,2]',
  });
  t.strictSame(field({ type: 'number', exclusiveMinimum: 0 }).description, '(exclusiveMinimum: 0)');
  t.strictSame(field({ const: 'on', title: 'Field' }), { type: 'string', enum: ['on'] });
});

void t.test('references are written out, and type lists become unions', async (t) => {
  const $defs = { 'a/b': { type: ['string', 'null'] } };
  t.strictSame(field({ $ref: '#/$defs/a~1b' }, { $defs }), { anyOf: [{ type: 'string' }, { type: 'null' }] });
});

void t.test('a union at the top becomes one object', async (t) => {
  const by = (key: string) => ({ properties: { [key]: { type: 'string' } }, required: [key] });
  t.strictSame(portableSchema({ oneOf: [by('id'), by('name')] }), {
    type: 'object',
    properties: { id: { type: 'string' }, name: { type: 'string' } },
    description: '(needs id; or needs name)',
  });
});

void t.test('free-form and recursive objects become JSON text', async (t) => {
  t.strictSame(field({ type: 'object', additionalProperties: { type: 'number' } }), {
    type: 'string',
    description: 'A JSON object, written as a string. (additionalProperties: {"type":"number"})',
  });
  t.strictSame(field({ $ref: '#' }), {
    type: 'string',
    description: 'A JSON object, written as a string. (keys: ["field"])',
  });
});

void t.test('a __proto__ key is a key like any other', async (t) => {
  const schema = JSON.parse('{"properties":{"__proto__":{"type":"object"}},"required":["__proto__"]}');
  t.strictSame(Object.keys((portableSchema(schema) as any).properties), ['__proto__']);
  const repaired = repairArguments(JSON.parse('{"__proto__":"{\\"polluted\\":1}"}'), schema);
  t.equal(JSON.stringify(repaired), '{"__proto__":{"polluted":1}}');
  t.equal(Object.getPrototypeOf(repaired), Object.prototype);
});

void t.test('a hostile schema comes out small and portable, and can still be called', async (t) => {
  const ref = (level: number) => ({ $ref: `#/$defs/${level}` });
  const layered = (layer: (next: object) => object) => ({
    properties: { k0: ref(0), last: { type: 'integer' } },
    $defs: [...range(60).map((level) => layer(ref(level + 1))), {}],
  });
  const wide = (length: number, schema: unknown) =>
    Object.fromEntries(range(length).map((n) => [`k${n}`, schema]));
  const shared = (schema: object) => ({ properties: wide(15_000, ref(0)), $defs: [schema] });
  const deep = (open: string, close: string) => JSON.parse(`${open.repeat(50_000)}{}${close.repeat(50_000)}`);
  const hostile = {
    'exponential properties': layered((next) => ({ type: 'object', properties: wide(10, next) })),
    'exponential unions': layered((next) => ({ anyOf: [next, { ...next }, { properties: { k0: next } }] })),
    'exponential intersections': layered((next) => ({ allOf: [next, { ...next }, { anyOf: [next, {}] }] })),
    'a reference to itself': { properties: { k0: ref(0) }, $defs: [ref(0)] },
    'a reference to nowhere': { properties: { k0: { $ref: 'other.json' } } },
    'many properties': { properties: wide(40_000, { type: 'object' }) },
    'a huge shared enum': shared({ enum: [{ k0: {} }, ...range(80_000)] }),
    'a huge shared description': shared({ description: 'x'.repeat(500_000), default: wide(30_000, 0) }),
    'deep nesting': deep('{"properties":{"k0":', '}}'),
    'deep intersections': deep('{"allOf":[', ']}'),
    'a deep default': { properties: { k0: { default: deep('[', ']') } } },
  };
  for (const [name, schema] of Object.entries(hostile)) {
    const portable = portableSchema(schema);
    t.strictSame(objections(portable), [], name);
    t.ok(JSON.stringify(portable).length < 64_000, name);
    const args = { k0: { k0: {} } };
    t.strictSame(repairArguments(express(args, portable), schema), args, name);
  }
  fits(t, portableSchema(hostile['exponential properties']), { properties: { last: { type: 'integer' } } });
});
