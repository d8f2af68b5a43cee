import fc from 'fast-check';
import t from 'tap';
import { argumentFields, jsonFromFields } from '../../../src/extension/ui/argument-fields.js';

function jsonFor(schema: unknown, typed: string, required: string[] = []) {
  const [field] = argumentFields({ properties: { a: schema }, required });
  return jsonFromFields([[field!, typed]]);
}

await t.test('text arrives as typed, whatever it looks like', async (t) => {
  const arrives = (text: string) => JSON.parse(jsonFor({ type: 'string' }, text, ['a'])).a === text;
  t.doesNotThrow(() => fc.assert(fc.property(fc.oneof(fc.string(), fc.json()), arrives), { seed: 1 }));
  t.equal(jsonFor({ type: ['string', 'null'] }, '5'), '{"a": "5"}');
});

await t.test('other types are JSON, with every digit kept', async (t) => {
  t.equal(jsonFor({ type: 'integer' }, '9007199254740993'), '{"a": 9007199254740993}');
  t.throws(() => jsonFor({ type: 'number' }, '1, "b": 2'), /a needs a number/);
});

await t.test('without a type, what is not JSON is text', async (t) => {
  t.equal(jsonFor(true, '[1]'), '{"a": [1]}');
  t.equal(jsonFor({}, 'word'), '{"a": "word"}');
});

await t.test('an empty field is left out', async (t) => {
  t.equal(jsonFor({ type: 'string' }, ''), '{}');
  t.equal(jsonFor({ type: 'number' }, ' ', ['a']), '{}');
});
