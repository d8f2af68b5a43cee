import t from 'tap';
import { argumentsToSend } from '../../../src/extension/model/arguments.js';
import { portableSchema } from '../../../src/extension/model/portable-schema.js';
import { repairArguments } from '../../support/repair.js';

const schema = {
  type: 'object',
  properties: {
    count: { type: 'integer' },
    loud: { type: 'boolean' },
    tags: { type: 'array', items: { type: 'string' } },
    points: { type: 'array', items: { type: 'object', properties: { x: { type: 'number' } } } },
    size: { enum: ['auto', 1, 2] },
    note: { type: 'string' },
    either: { type: ['string', 'number', 'null'] },
    'filter[name]': { type: 'object' },
  },
};
const repair = (args: unknown) => repairArguments(args, schema);

void t.test('no arguments, however spelt, are an empty object', async (t) => {
  for (const args of ['', ' ', null, undefined, '{}', 'null']) t.strictSame(repair(args), {});
});

void t.test('text becomes the type that the schema asks for', async (t) => {
  const sent = { count: '5', loud: 'True', tags: '["5"]', points: ['{"x":"1.5"}'], size: '2' };
  const meant = { count: 5, loud: true, tags: ['5'], points: [{ x: 1.5 }], size: 2 };
  t.strictSame(repair(sent), meant);
  t.strictSame(repair(JSON.stringify(JSON.stringify(sent))), meant);
});

void t.test('a field that takes strings is never touched', async (t) => {
  for (const text of ['5', '', 'null', '["a"]', '{"a":1}', ' padded ']) {
    const args = { note: text, either: text, tags: [text], unknown: text };
    t.strictSame(repair(args), args);
  }
});

void t.test('null or "" for an optional field that cannot take it means "left out"', async (t) => {
  t.strictSame(repair({ count: '', loud: null, note: null, either: null }), { either: null });
  t.strictSame(repairArguments({ count: null }, { ...schema, required: ['count'] }), { count: null });
});

void t.test('what has no sure meaning is left for the hub to refuse', async (t) => {
  for (const count of ['five', '0x10', '[5]', true]) {
    t.strictSame(repair({ count, tags: 'a, b' }), { count, tags: 'a, b' });
  }
  t.equal(repair('{"count":'), '{"count":');
});

void t.test('a renamed key gets its name back', async (t) => {
  const renamed = Object.keys((portableSchema(schema) as any).properties).at(-1)!;
  t.match(renamed, /^filter_name_/);
  t.strictSame(repair({ [renamed]: '{"a":"1"}' }), { 'filter[name]': { a: '1' } });
});

void t.test("a tool's own _as_json parameter is left alone", async (t) => {
  const args = { _as_json: '{"a":1}' };
  t.strictSame(repairArguments(args, { properties: { _as_json: { type: 'string' } } }), args);
});

const sent = (args: string, properties: object, required: string[] = []) =>
  argumentsToSend(args, { properties, required }).replace(/\s/g, '');

void t.test('a number or boolean for a string becomes the text that was written', async (t) => {
  for (const written of ['4711', '3.10', '1.0', '-0', '1e3', '12345678901234567890123', 'true']) {
    t.equal(
      sent(`{"note":${written},"tags":[${written}]}`, schema.properties),
      `{"note":"${written}","tags":["${written}"]}`,
    );
  }
  t.equal(sent('{"a":2,"b":3}', { a: { enum: ['1', '2'] }, b: { enum: ['1', '2'] } }), '{"a":"2","b":3}');
  t.equal(
    sent('{"count":5.0,"size":1.0,"either":2.50}', schema.properties),
    '{"count":5,"size":1,"either":2.5}',
  );
});

void t.test('"" is left out wherever an optional field rules it out, and only there', async (t) => {
  const mood = { type: 'string', enum: ['calm', 'wild'] };
  for (const a of [
    mood,
    { const: 'x' },
    { anyOf: [mood, { type: 'null' }] },
    { type: 'string', minLength: 1 },
  ]) {
    t.equal(sent('{"a":""}', { a }), '{}');
    t.equal(sent('{"b":[{"a":""}]}', { b: { items: { properties: { a } } } }), '{"b":[{}]}');
    t.equal(sent('{"a":""}', { a }, ['a']), '{"a":""}');
  }
  for (const a of [{ enum: ['', 'x'] }, { anyOf: [mood, { type: 'string' }] }]) {
    t.equal(sent('{"a":""}', { a }), '{"a":""}');
  }
});
