import fc from 'fast-check';
import t from 'tap';
import { RawJson } from '../../../src/base/json/raw-json.js';
import { readJson } from '../../../src/base/json/read.js';
import { createValidator } from '../../../src/hub/schema/validator.js';
import { onEachEngine } from '../../support/engines.js';
import { openSession } from '../../support/mcp.js';

const received = (text: string): RawJson =>
  (readJson(Buffer.from(`{"args":${text}}`), { keys: ['args'] }) as any).value.args;
const validatorOf = (rule: string) => createValidator(new RawJson(`{"properties":{"v":${rule}}}`), 'inline');
const problem = (rule: string, value: string) =>
  (validatorOf(rule)(received(`{"v":${value}}`)) as any)?.detail;

await t.test('a number is refused where rounding could have let it pass', async (t) => {
  for (const [rule, value] of [
    ['{"type":"integer"}', '1e400'],
    ['{"type":"number"}', '-1E400'],
    ['{"type":"integer"}', '1.00000000000000000001'],
    ['{"type":"integer"}', '9007199254740993.5'],
    ['{"type":"integer"}', '1e-400'],
    ['{"minimum":0}', '-1e-400'],
    ['{"maximum":100}', '100.000000000000000001'],
    ['{"maximum":9223372036854775807}', '9223372036854775808'],
    ['{"const":9007199254740992}', '9007199254740993'],
    ['{"enum":[[0.5]]}', '[0.50000000000000000001]'],
    ['{"not":{"exclusiveMaximum":5}}', '4.99999999999999999999'],
    ['{"enum":[1234567890123456789,1234567890123456791]}', '1234567890123456790'],
    ['{"prefixItems":[{"enum":[9007199254740992]},{"enum":[9007199254740993]}]}', '[9007199254740993]'],
    ['{"multipleOf":2}', '9007199254740993'],
    ['{"multipleOf":2}', '4.00000000000000000001'],
  ] as const) {
    t.match(problem(rule, value) ?? 'passed', /checked exactly|multiple of/, `${value} against ${rule}`);
  }
});

await t.test('and passes where it could not', async (t) => {
  for (const [rule, value] of [
    ['{"type":"integer","minimum":0}', '1234567890123456789'],
    ['{"type":"integer","maximum":9223372036854775807}', '9223372036854775807'],
    ['{"type":"integer","const":100}', '1.000000000000000000e2'],
    ['{"type":"number","maximum":1}', '0.30000000000000004'],
    ['{"type":"integer","maximum":9223372036854775807}', '9223372036854775806'],
    ['{"type":"integer","maximum":9223372036854776000}', '9223372036854775807'],
    ['{"type":"integer","minimum":-9223372036854775808}', '-9223372036854775807'],
    ['{"type":"integer","examples":[1234567890123456789]}', '1234567890123456790'],
    ['{"oneOf":[{"type":"string"},{"maximum":18446744073709551615}]}', '18446744073709551614'],
    ['{"minimum":0,"default":0.1}', '0.10000000000000001'],
    ['{"enum":[1234567890123456789,1234567890123456790]}', '1234567890123456790'],
    ['{"multipleOf":10}', '1e20'],
    ['{"multipleOf":1000,"maximum":9223372036854775807}', '9223372036854775000'],
    ['{"prefixItems":[{"type":"integer"},{"multipleOf":2}]}', '[1234567890123456789, 4]'],
    ['{"minimum":0}', '-0e5'],
    ['{"prefixItems":[{"type":"integer"}]}', '[1, 1e400, 1.00000000000000000001, true, false]'],
    ['{"type":"string"}', '"1e400"'],
  ] as const) {
    t.equal(problem(rule, value), undefined, `${value} against ${rule}`);
  }
});

await t.test('a whole number of any length passes exactly when it keeps the rule', async (t) => {
  const near = fc.bigInt({ min: -3000n, max: 3000n });
  const divisor = fc.bigInt({ min: 1n, max: 12n });
  const property = fc.property(fc.bigInt(-(2n ** 70n), 2n ** 70n), near, divisor, (bound, offset, by) => {
    const value = bound + offset;
    const rules = {
      [`"maximum":${bound}`]: value <= bound,
      [`"minimum":${bound}`]: value >= bound,
      [`"const":${bound}`]: value === bound,
      [`"multipleOf":${by}`]: value % by === 0n,
    };
    return Object.entries(rules).every(
      ([rule, isKept]) => (problem(`{"type":"integer",${rule}}`, `${value}`) === undefined) === isKept,
    );
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 150 }));
});

await t.test('arguments are refused exactly when an object repeats a key', async (t) => {
  const key = fc.constantFrom('"a"', '"\\u0061"', '"b"', '"__proto__"', '"é"', '"\\u00e9"', '"0"');
  const leaf = fc
    .constantFrom('1', '[]', '"a"', `"${'x'.repeat(1100)}"`)
    .map((text) => ({ text, repeats: false }));
  type Sample = { text: string; repeats: boolean };
  const { value } = fc.letrec<{ value: Sample; object: Sample }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      leaf,
      tie('object'),
      tie('object').map((inner) => ({ ...inner, text: `[${inner.text}]` })),
    ),
    object: fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map((members) => ({
      text: `{${members.map(([name, { text }]) => `${name}:${text}`).join()}}`,
      repeats:
        new Set(members.map(([name]) => JSON.parse(name))).size < members.length ||
        members.some(([, { repeats }]) => repeats),
    })),
  }));
  const validate = validatorOf('{}');
  const property = fc.property(value, ({ text, repeats }) =>
    [received(text), new RawJson(text)].every((args) => (validate(args) !== undefined) === repeats),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 2, numRuns: 1000 }));
});

await onEachEngine(
  {},
  {
    async 'an id at the edge of int64 reaches a provider as it was written'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      const schema = '{"properties":{"id":{"type":"integer","maximum":9223372036854775807}}}';
      provider.socket.send(`{"type":"register_tool","data":{"name":"get","schema":${schema}}}`);
      await provider.next('tool_registered');
      caller.socket.send(
        '{"type":"execute_tool","data":{"executionId":"a","name":"get","args":{"id":9223372036854775806}}}',
      );
      t.match((await provider.next('execute_tool')).text, /"id":9223372036854775806\b/);
    },

    async 'through neither door, and from neither checker, does a tool get what was not checked'(t, hub) {
      const [peer, client] = [await hub.member([]), await openSession(t, hub)];
      const properties = { v: { enum: ['read'] }, n: { type: 'integer' } };
      await peer.provide('cheap', () => 'ran', { schema: { properties } });
      await peer.provide('costly', () => 'ran', {
        schema: { properties: { ...properties, more: { $ref: '#' } } },
      });
      for (const name of ['cheap', 'costly']) {
        for (const [args, message] of [
          ['{"v":"delete","v":"read"}', /same key twice/],
          ['{"n":1e400}', /"n.{1,2} is too large/],
        ] as const) {
          peer.socket.send(
            `{"type":"execute_tool","data":{"executionId":"a","name":"${name}","args":${args}}}`,
          );
          t.match((await peer.next(() => true)).text, message);
          const params = `{"name":"${name}","arguments":${args}}`;
          t.match(
            (await client.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}`)).text,
            message,
          );
        }
      }
    },
  },
);
