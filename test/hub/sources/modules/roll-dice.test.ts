import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';

const { default: tool } = await import(pathToFileURL(packagePath('config/tools/roll_dice.js')).href);
const roll = (notation: string) => tool.execute({ notation }, { display() {} });
const sum = (numbers: number[]) => numbers.reduce((total, value) => total + value, 0);

await t.test('notation as people type it', async (t) => {
  const totals = {
    d1: 1,
    ' 2 D 1 + 3 ': 5,
    '4d1KH3': 3,
    '4d1 dl': 3,
    '２ｄ１＋３': 5,
    '5−2d1\r\n': 3,
    '-d1': -1,
  };
  for (const [notation, total] of Object.entries(totals)) t.equal(roll(notation).total, total, notation);
  t.equal(roll('d%').groups[0].dice, '1d100');
});

await t.test('what cannot be rolled is refused with the reason', async (t) => {
  const reasons = {
    '': /missing/,
    '2d6+': /missing/,
    '2d6 3': /not dice notation/,
    '1 0d6': /not dice notation/,
    '2d6*2': /not dice notation/,
    '2d6²': /not dice notation/,
    '7': /has no dice/,
    '0d6': /number of dice/,
    '1d0': /number of sides/,
    '2d6kh3': /to keep must be from 1 to 2/,
    '600d6+600d6': /from 1 to 1000/,
    '99999999999999999999d6': /from 1 to 1000/,
  };
  for (const [notation, reason] of Object.entries(reasons)) t.throws(() => roll(notation), reason, notation);
});

await t.test('any valid notation adds up, in any letter case and spacing', async (t) => {
  const term = fc.record({
    sign: fc.constantFrom(1, -1),
    count: fc.integer({ min: 2, max: 200 }),
    sides: fc.integer({ min: 1, max: 1_000_000 }),
    rule: fc.constantFrom('', 'k', 'kh', 'kl', 'dh', 'dl'),
    share: fc.nat(),
  });
  const style = fc.record({ gap: fc.constantFrom('', ' ', '\t ', '\u00a0'), isUpper: fc.boolean() });
  const terms = fc.array(term, { minLength: 1, maxLength: 5 });
  const property = fc.property(terms, fc.nat(1000), style, (terms, bonus, { gap, isUpper }) => {
    const amountOf = ({ share, count }: (typeof terms)[number]) => 1 + (share % (count - 1));
    const words = terms.flatMap((term) => {
      const dice = [term.sign < 0 ? '-' : '+', term.count, 'd', term.sides];
      return term.rule ? [...dice, term.rule, amountOf(term)] : dice;
    });
    const notation = [...words, '+', bonus].join(gap);
    const { groups, total } = roll(isUpper ? notation.toUpperCase() : notation);
    const subtotals = terms.map((term, index) => {
      const rising: number[] = groups[index].rolls.toSorted((a: number, b: number) => a - b);
      assert.equal(rising.length, term.count);
      assert.ok(rising.every((value) => Number.isInteger(value) && value >= 1 && value <= term.sides));
      const n = amountOf(term);
      const ranges = { '': [0], k: [-n], kh: [-n], kl: [0, n], dh: [0, -n], dl: [n] };
      return term.sign * sum(rising.slice(...ranges[term.rule]));
    });
    assert.equal(total, sum(subtotals) + bonus);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});

await t.test('any text gives a bounded roll or a message that helps', async (t) => {
  const piece = fc.constantFrom(...'d D k kh kl dl % + - . e 0 1 6 20 999 1e9 ٣ ９ 🎲'.split(' '), ' ', '\n');
  const text = fc.oneof(fc.string({ unit: piece, maxLength: 7 }), fc.string({ unit: 'binary' }));
  let rolled = 0;
  const property = fc.property(text, (notation) => {
    try {
      const { total, rolls } = roll(notation);
      rolled++;
      return Number.isSafeInteger(total) && rolls.length >= 1 && rolls.length <= 1000;
    } catch (error) {
      return /Write it like|must be from/.test(String(error));
    }
  });
  fc.assert(property, { seed: 1, numRuns: 10_000 });
  t.ok(rolled > 10, 'some of the texts were valid');
});

await t.test('every face is equally likely', async (t) => {
  // A random byte modulo 200 would favour the first 56 faces two to one, for a chi-square near 12,000.
  const counts = Array<number>(200).fill(0);
  for (let round = 0; round < 100; round++) for (const face of roll('1000d200').rolls) counts[face - 1]!++;
  const chiSquare = sum(counts.map((count) => (count - 500) ** 2 / 500));
  t.ok(chiSquare < 400, 'within ten standard deviations of fair dice');
});
