import fc from 'fast-check';
import t from 'tap';
import { parseExactly, stringifyExactly } from '../../../../src/hub/sources/modules/runtime/exact-json.js';

const parse = (json: string) => parseExactly(Buffer.from(json));
const seeded = { seed: 12, numRuns: 500 };

await t.test('whatever JavaScript wrote passes both ways', async (t) => {
  const survives = (value: unknown) => {
    const json = JSON.stringify(value);
    return stringifyExactly(parse(json)) === json;
  };
  t.doesNotThrow(() => fc.assert(fc.property(fc.jsonValue(), survives), seeded));
});

await t.test('a whole number comes back as written, or is refused', async (t) => {
  const isExactOrRefused = (whole: bigint) => {
    try {
      return String(parse(`${whole}`)) === `${whole}`;
    } catch {
      return !Number.isSafeInteger(Number(whole));
    }
  };
  const wholes = fc.bigInt(-(2n ** 56n), 2n ** 56n);
  t.doesNotThrow(() => fc.assert(fc.property(wholes, isExactOrRefused), seeded));
});

await t.test('other ways to write a number', async (t) => {
  const kept = ['0.10000000000000001', '1.500000000000000000000', '6.02E+23', '0e999', '"\\"1e400"'];
  for (const json of kept) t.equal(parse(json), JSON.parse(json), json);
  const altered = [
    '1e400',
    '-1E-400',
    '9007199254740993.0',
    '1.234567890123456789e18',
    '1.000000000000000001',
  ];
  for (const json of altered) t.throws(() => parse(`[${json}]`), /precision/, json);
});
