import fc from 'fast-check';
import t from 'tap';
import { inert, inertJson } from '../../src/extension/sillytavern/inert.js';
import { argumentsToSend } from '../../src/extension/model/arguments.js';

const seeded = { seed: 4, numRuns: 200 };

await t.test('inert text has no macro or tag, and inert JSON keeps its value', async (t) => {
  const tricky = fc.string({ unit: fc.constantFrom('{', '}', '\\', '<', '/', 'a', '"') });
  const isLive = (text: string) => /\{\{|<[a/]/.test(text.replaceAll('\\{', '{'));
  const property = fc.property(tricky, (text) => {
    const json = inertJson({ nested: { text } });
    return !isLive(inert(text)) && !isLive(json) && JSON.parse(json).nested.text === text;
  });
  t.doesNotThrow(() => fc.assert(property, seeded));
});

await t.test('long integers keep their digits through repair', async (t) => {
  const schema = { type: 'object', properties: { count: { type: 'number' } } };
  const given = '{"count":"2","ids":[9007199254740993,9007199254740992],"text":"9007199254740993"}';
  t.equal(argumentsToSend(given, schema).replace(/\s/g, ''), given.replace('"2"', '2'));
  t.equal(argumentsToSend({ count: '1234567890123456789' }, schema), '{\n  "count": 1234567890123456789\n}');
  t.equal(argumentsToSend('', schema), '{}');
});

await t.test('of any length, in any order, and inside JSON that was written as a string', async (t) => {
  const schema = { type: 'object', properties: { filter: { type: 'object' } } };
  const sent = (given: unknown) => argumentsToSend(given, schema).replace(/\s/g, '');
  const long = fc.oneof(fc.bigInt(2n ** 53n, 2n ** 53n + 4n), fc.bigInt(-(2n ** 256n), 2n ** 256n));
  const keepsDigits = fc.property(long, long, (first, second) => {
    const filter = `{"b":${first},"1":${second}}`;
    const plain = `{"filter":${filter}}`;
    const forms = [plain, JSON.stringify(plain), { filter }, { filter: { _as_json: filter } }];
    return forms.every((given) => sent(given) === `{"filter":{"1":${second},"b":${first}}}`);
  });
  t.doesNotThrow(() => fc.assert(keepsDigits, seeded));
  t.equal(sent('{"filter":"{\\"id\\":9007199254740993}"}'), '{"filter":{"id":9007199254740993}}');
  t.equal(
    sent('{"a":1000000000000000000001,"b":1e21,"c":1e999}'),
    '{"a":1000000000000000000001,"b":1e21,"c":1e999}',
  );
  t.throws(() => sent('{"a":09007199254740993}'), /not valid JSON/);
});
