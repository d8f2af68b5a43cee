import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { portableSchema } from '../../../src/extension/model/portable-schema.js';
import { schemaFor } from '../../../src/extension/reply/native/schema.js';
import { checkGoogleSchemas } from '../../browser/support/providers/google.js';
import { repairArguments } from '../../support/repair.js';
import { express, objections, validatorOf } from './provider-rules.js';

/** A schema, and a value that it is meant to allow. */
type Case = { schema: any; value: any };

const RUNS = 400;
const key = fc.constantFrom(
  'a',
  'b',
  'title',
  'default',
  'const',
  'type',
  '$ref',
  'a b',
  '名前',
  'x'.repeat(70),
);
const text = fc.constantFrom('', 'word', '5', 'true', 'null', '["a"]', '{"a":1}', ' ');
const scalar = fc.oneof(text, fc.integer({ min: -3, max: 3 }), fc.constantFrom(true, false, null, 0.5));
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie('json'), { maxLength: 2 }),
    fc.dictionary(key, tie('json'), { maxKeys: 2, noNullPrototype: true }),
  ),
}));
const valued = (schema: unknown, value: fc.Arbitrary<unknown>) =>
  value.map((value): Case => ({ schema, value }));

const $defs = {
  tree: {
    type: 'object',
    properties: { size: { type: 'integer' }, kids: { type: 'array', items: { $ref: '#/$defs/tree' } } },
  },
  chain: { type: ['string', 'object'], properties: { next: { $ref: '#/$defs/chain' } } },
};

const leaf = fc.oneof(
  valued({ type: 'string', maxLength: 5000, pattern: '.*' }, text),
  valued({ type: 'integer', exclusiveMinimum: -9, maximum: 3 }, fc.integer({ min: -3, max: 3 })),
  valued({ type: ['number', 'boolean', 'null'] }, fc.constantFrom(0.5, true, null)),
  valued({ type: 'string', nullable: true }, fc.option(text)),
  valued({}, json),
  valued(true, json),
  valued({ type: 'array' }, fc.array(json, { maxLength: 2 })),
  valued({ type: 'object' }, fc.dictionary(key, json, { maxKeys: 2, noNullPrototype: true })),
  valued({ $ref: '#/$defs/tree' }, fc.constantFrom({ size: 1 }, { kids: [{ kids: [{ size: 2 }] }, {}] })),
  valued({ $ref: '#/$defs/chain' }, fc.constantFrom('{}', { next: '{}' }, { next: { next: {} } })),
  json.map((value): Case => ({ schema: { const: value }, value })),
  fc
    .array(json, { minLength: 1, maxLength: 3 })
    .map((list): Case => ({ schema: { enum: list }, value: list[0] })),
);

function objectOf(inner: fc.Arbitrary<Case>) {
  const field = fc.tuple(key, inner, fc.constantFrom('required', 'given', 'left out'));
  const fields = fc.uniqueArray(field, { maxLength: 3, selector: ([name]) => name });
  return fc.tuple(fields, fc.oneof(fc.constantFrom(undefined, false), inner)).map(([list, rest]): Case => {
    const given = list.filter(([, , use]) => use !== 'left out').map(([name, { value }]) => [name, value]);
    return {
      schema: {
        type: 'object',
        properties: Object.fromEntries(list.map(([name, { schema }]) => [name, schema])),
        required: list.filter(([, , use]) => use === 'required').map(([name]) => name),
        ...(rest !== undefined && { additionalProperties: rest && rest.schema }),
      },
      value: Object.fromEntries(rest ? [...given, ['other', rest.value]] : given),
    };
  });
}

const several = (inner: fc.Arbitrary<Case>) => fc.array(inner, { minLength: 2, maxLength: 3 });
const schemas = (cases: Case[]) => cases.map(({ schema }) => schema);
const unionOf = (inner: fc.Arbitrary<Case>) =>
  fc
    .tuple(several(inner), fc.nat(1))
    .map(([cases, chosen]): Case => ({ schema: { anyOf: schemas(cases) }, value: cases[chosen]!.value }));

const { nested } = fc.letrec<{ nested: Case }>((tie) => ({
  nested: fc.oneof(
    { maxDepth: 3 },
    leaf,
    objectOf(tie('nested')),
    unionOf(tie('nested')),
    tie('nested').map(({ schema, value }) => ({ schema: { allOf: [schema, { title: 'Named' }] }, value })),
    tie('nested').map(({ schema, value }) => ({ schema: { type: 'array', items: schema }, value: [value] })),
    several(tie('nested')).map((cases) => ({
      schema: { type: 'array', prefixItems: schemas(cases) },
      value: cases.map(({ value }) => value),
    })),
  ),
}));
const call = fc
  .oneof(objectOf(nested), unionOf(objectOf(nested)))
  .map(({ schema, value }): Case => JSON.parse(JSON.stringify({ schema: { ...schema, $defs }, value })));

void t.test('a valid call can be written in the portable schema, and repairs back to itself', async (t) => {
  const property = fc.property(call, ({ schema, value }) => {
    assert.ok(validatorOf(schema)(value), 'the generator makes valid calls');
    const portable = portableSchema(schema);
    assert.deepEqual(objections(portable), []);
    const forVertex = schemaFor(portable, { source: 'vertexai', model: 'gemini' });
    checkGoogleSchemas([{ name: 'tool', description: '', schema: forVertex }], true);
    const written = express(value, portable);
    assert.ok(validatorOf(portable)(written), `no way to write it in ${JSON.stringify(portable)}`);
    assert.deepEqual(repairArguments(written, schema), value);
    assert.deepEqual(repairArguments(JSON.stringify(written), schema), value);
    assert.deepEqual(repairArguments(value, schema), value);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 4, numRuns: RUNS }));
});

void t.test('arguments that are valid by chance are not altered either', async (t) => {
  let validCalls = 0;
  const guesses = fc.array(fc.dictionary(key, json, { maxKeys: 2, noNullPrototype: true }), {
    minLength: 10,
  });
  const property = fc.property(call, guesses, ({ schema, value }, changes) => {
    const calls = changes.map((change) => ({ ...value, ...change })).filter(validatorOf(schema));
    validCalls += calls.length;
    for (const args of calls) assert.deepEqual(repairArguments(args, schema), args);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: RUNS / 2 }));
  t.ok(validCalls > RUNS);
});

void t.test('any JSON at all reduces to a portable schema, and nothing given is changed', async (t) => {
  const keyword = fc.constantFrom(
    ...`type properties required items prefixItems additionalItems additionalProperties patternProperties anyOf oneOf
      allOf not if then else enum const $ref $defs title description default minimum maxLength minItems pattern
      nullable __proto__ constructor toString a`.split(/\s+/),
  );
  const word = fc.constantFrom(
    'object',
    'array',
    'string',
    'integer',
    '#',
    '#/$defs/a',
    '#/items',
    '#/%',
    'a',
    1e9,
  );
  const { noise } = fc.letrec((tie) => ({
    noise: fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      fc.oneof(word, scalar),
      fc.array(tie('noise'), { maxLength: 3 }),
      { weight: 3, arbitrary: fc.dictionary(keyword, tie('noise'), { minKeys: 1, maxKeys: 5 }) },
    ),
  }));
  const property = fc.property(noise, noise, fc.boolean(), (inner, args, isNested) => {
    const schema = isNested ? { properties: { a: inner }, $defs: { a: inner } } : inner;
    const before = JSON.stringify([schema, args]);
    assert.deepEqual(objections(portableSchema(schema)), []);
    repairArguments({ a: args }, schema);
    assert.equal(JSON.stringify([schema, args]), before);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 6, numRuns: RUNS * 3 }));
});
