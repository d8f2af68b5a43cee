import t from 'tap';
import { startHub } from '../../support/hub.js';

const hub = await startHub(t);
const peer = await hub.guest([]);
let serial = 0;

async function toolWith(schema: object) {
  const name = `tool${serial++}`;
  const { error } = await peer.provide(name, () => 'accepted', { schema });
  if (error) throw new Error(error.message);
  return async (args: unknown): Promise<string> => {
    const ending = await peer.call(name, args);
    return ending.result ?? `${ending.error.code} ${ending.error.message}`;
  };
}

const field = (schema: object) => toolWith({ type: 'object', properties: { value: schema } });

await t.test('a message names the field and what was expected, never the value', async (t) => {
  const properties = {
    pet: { properties: { kind: { enum: ['cat', 'dog'] } }, required: ['kind'] },
    toString: { type: 'number' },
  };
  const check = await toolWith({ properties, required: ['pet'], additionalProperties: false });
  t.match(await check({}), /INVALID_ARGUMENTS.*"pet" is required/);
  t.match(await check({ pet: {} }), /"pet.kind" is required/);
  t.match(
    await check({ pet: { kind: 'MARKER' } }),
    /^(?!.*MARKER).*"pet.kind" must be one of \["cat","dog"\]/,
  );
  t.match(await check({ pet: { kind: 'cat' }, age: 3 }), /"age" is not an allowed field/);
  t.equal(await check({ pet: { kind: 'cat' } }), 'accepted');
});

await t.test('both dialects work, named or not', async (t) => {
  const [older, newer] = [{ items: [{ type: 'string' }] }, { prefixItems: [{ type: 'string' }] }];
  for (const schema of [
    older,
    newer,
    { ...older, $schema: 'http://json-schema.org/draft-07/schema#' },
    { ...newer, $schema: 'https://json-schema.org/draft/2020-12/schema' },
    { ...newer, $async: true, $id: 'https://example.com/same' },
    { ...older, $id: 'https://example.com/same' },
  ]) {
    const check = await toolWith(schema);
    t.equal(await check(['a', 1]), 'accepted');
    t.match(await check([1]), /"0" must be string/);
  }
});

await t.test('valid values are not refused', async (t) => {
  const cases: [object, unknown][] = [
    [{ multipleOf: 0.01 }, 0.07],
    [{ multipleOf: 0.01 }, 1_234_567.89],
    [{ nullable: true, anyOf: [{ type: 'string' }] }, 'OpenAPI'],
    [{ not: { pattern: '^(?=secret)' } }, 'hello'],
    [{ patternProperties: { '^(?!id$)': { type: 'string' } } }, { id: 1 }],
    [{ pattern: '(?i)^python$' }, 'PYTHON'],
    [{ format: 'email' }, 'formats are only hints'],
    [{ pattern: '^(?!x)\\w+$' }, 'lookahead'],
    [{ pattern: '^\\p{L}+\\s\\u00e9$' }, '骰子\u3000é'],
    [{ pattern: '^\\S+\\s[^\\s]$' }, 'a\u00a0b'],
    [{ uniqueItems: true }, [1, '1', [1], { a: 1 }]],
  ];
  for (const [schema, value] of cases)
    t.equal(await (await field(schema))({ value }), 'accepted', JSON.stringify(schema));
});

await t.test('invalid values are not accepted', async (t) => {
  const cases: [object, unknown][] = [
    [{ multipleOf: 1e10 }, 1],
    [{ multipleOf: 0.01 }, 1_234_567.891],
    [{ pattern: '^(?!x)\\w+$' }, 'xylophone'],
    [{ pattern: '^[a-z]{1,1024}$' }, '!!'],
    [{ pattern: '^\\p{Script=Han}+$' }, 'a'],
  ];
  for (const [schema, value] of cases)
    t.match(await (await field(schema))({ value }), /"value" must/, JSON.stringify(schema));
});

await t.test('a schema with thousands of fields is checked', async (t) => {
  const fields = Array.from({ length: 5000 }, (_, index) => [`field${index}`, { type: 'string' }]);
  const check = await toolWith({ properties: Object.fromEntries(fields) });
  t.equal(await check({ field1: 'a' }), 'accepted');
  t.match(await check({ field4999: 1 }), /"field4999" must be string/);
});

await t.test("a costly check does not let its caller's later calls overtake", async (t) => {
  const lengths: number[] = [];
  await peer.provide('append', ({ text }) => lengths.push(text.length), {
    schema: { properties: { text: { pattern: '^x' } } },
  });
  await Promise.all(
    [3_000_000, 1, 2_000_000, 2].map((length) => peer.call('append', { text: 'x'.repeat(length) })),
  );
  t.strictSame(lengths, [3_000_000, 1, 2_000_000, 2]);
});

await t.test('patterns and uniqueItems take linear time', async (t) => {
  const backtracking = await field({ pattern: '^(a+)+$' });
  t.match(await backtracking({ value: `${'a'.repeat(5000)}!` }), /must match pattern/);
  const unique = await field({ uniqueItems: true });
  const value = Array.from({ length: 100_000 }, (_, index) => ({ index, same: true }));
  t.equal(await unique({ value }), 'accepted');
  t.match(await unique({ value: [...value, { same: true, index: 0 }] }), /duplicate items/);
});

await t.test('recursive schemas are checked, and one without end is reported', async (t) => {
  const tree = await toolWith({ properties: { child: { $ref: '#' }, size: { type: 'number' } } });
  t.equal(await tree({ child: { child: { size: 1 } } }), 'accepted');
  t.match(await tree({ child: { child: { size: 'big' } } }), /"child.child.size" must be number/);
  t.match(await (await toolWith({ allOf: [{ $ref: '#' }] }))({}), /^INVALID_SCHEMA/);
});

await t.test('an exponential schema fails its own call while others go on', async (t) => {
  const level = (index: number) => ({ $ref: `#/$defs/${index}` });
  const $defs = Object.fromEntries(
    Array.from({ length: 60 }, (_, index) => [
      index,
      index < 59 ? { allOf: [level(index + 1), level(index + 1)] } : { type: 'object' },
    ]),
  );
  const [bomb, other] = [await toolWith({ $defs, ...level(0) }), await hub.guest([])];
  const exploding = bomb({});
  t.equal(
    await Promise.race([
      exploding,
      other.call('tool0', { pet: { kind: 'cat' } }).then(({ result }) => result),
    ]),
    'accepted',
  );
  t.match(await exploding, /took too much time/);
  t.equal(await (await toolWith({ properties: { child: { $ref: '#' } } }))({}), 'accepted');
});
