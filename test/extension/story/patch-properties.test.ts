import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { apply, diff } from '../../../src/extension/story/patch.js';

const stored = (value: unknown) => JSON.parse(JSON.stringify(value) ?? 'null');
const size = (value: unknown) => JSON.stringify(value)?.length ?? 0;

/** Few choices, so that two values have much in common. */
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, 0, 1, 'a long word that is worth keeping'),
    fc
      .array(fc.constantFrom('A line that is long enough to be kept.\n', '🎲'.repeat(40), 'x,', 'y'))
      .map((parts) => parts.join('')),
    fc.array(tie('value')),
    fc.dictionary(fc.constantFrom('a', 'set', '__proto__', 'constructor'), tie('value')),
  ),
}));

await t.test('a patch makes the new value of the old', async (t) => {
  const edited = fc
    .array(value)
    .chain((list) => fc.tuple(fc.constant(list), fc.shuffledSubarray([...list, ...list, 2, { a: 1 }])));
  const property = fc.property(fc.oneof(fc.tuple(value, value), edited), (pair) => {
    const [old, now] = stored(pair);
    assert.deepEqual(apply(stored(old), stored(diff(old, now))), now);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 14, numRuns: 2000 }));
});

await t.test('a small change to a large value is a small patch', async (t) => {
  const list = Array.from({ length: 2000 }, (_, n) => ({ n, text: `entry ${n}` }));
  const text = list.map((entry) => entry.text).join('\n');
  const grid = Array.from({ length: 5000 }, (_, n) => Number(n % 7 === 0));
  const changes = {
    'a queue': [list, [...list.slice(1), { n: -1 }]],
    'an item': [list, list.map((entry) => (entry.n === 900 ? { ...entry, text: '' } : entry))],
    'a grid': [grid, grid.map((cell, n) => (n === 100 ? 1 : cell))],
    'both ends of a text': [text, `first\n${text}\nlast`],
    'a long line': ['x'.repeat(50_000), `${'x'.repeat(50_000)}y`],
    'a key': [
      { list, hp: 1 },
      { list, hp: 2 },
    ],
  };
  for (const [what, [old, now]] of Object.entries(changes)) t.ok(size(diff(old, now)) < 150, what);
});

await t.test('any patch is harmless, and adds no more than its own size', async (t) => {
  const { patch } = fc.letrec((tie) => {
    const part = fc.oneof(fc.array(fc.integer({ min: -1, max: 99 }), { maxLength: 2 }), tie('patch'));
    const fields = {
      at: fc.nat(3),
      items: fc.array(part),
      text: fc.array(part),
      of: fc.constant(33),
      keys: fc.dictionary(fc.constantFrom('a', '__proto__', 'constructor'), tie('patch')),
    };
    return {
      patch: fc.oneof(
        { maxDepth: 3 },
        fc.record({ set: value }),
        fc.jsonValue(),
        fc.record(fields, { requiredKeys: [] }),
      ),
    };
  });
  const property = fc.property(value, patch, (old, given) => {
    assert.ok(size(apply(stored(old), stored(given))) <= size(old) + size(given));
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 14, numRuns: 1500 }));
  apply({}, JSON.parse('{"keys":{"__proto__":{"keys":{"polluted":{"set":1}}}}}'));
  t.notOk('polluted' in {});
});
