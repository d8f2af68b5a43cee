import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';
import { readSheet } from '../../../../src/extension/story/sheet.js';

const { default: tool } = await import(pathToFileURL(packagePath('config/tools/sheet.js')).href);

function call(changes: string, given: object = {}) {
  const told = { state: structuredClone(given) as any, display: '', pin: '' };
  const display = (text: string) => (told.display = text);
  const result = tool.execute(
    { changes },
    { state: told.state, display, pin: (text: string) => (told.pin = text) },
  );
  return { ...told, result };
}
const start = call('Mira.hp = 20/20; Mira.gold = 5\nMira.items + rope, 3 arrows; Mira.mood = wary').state;

await t.test('one call makes several changes, and tells of each', async (t) => {
  const { result, display, pin } = call('Mira.hp - 5; Mira.items - arrow; Old Tom.trust + 1', start);
  t.equal(result, 'Mira.hp 20 → 15/20\nMira.items - arrow\nOld Tom.trust = 1');
  t.equal(display, '📋 Mira.hp 20 → 15/20 · Mira.items - arrow · Old Tom.trust = 1');
  t.match(
    pin,
    /\n\[Mira\] hp = 15\/20; gold = 5; items = rope, 2 arrows; mood = wary\n\[Old Tom\] trust = 1$/,
  );
  t.match(call('', start).result, /^\[Mira\] hp = 20\/20/);
  t.equal(call('remove Mira', start).pin, '');
});

await t.test('changes as models write them', async (t) => {
  const hit = [
    'Mira.hp-5',
    'mira.HP -= 5',
    'Mira.hp + -5',
    'Mira.hp - -5',
    '- Mira.hp − 5;',
    "Mira's hp -5",
    'Mira: hp - 5',
  ];
  const alike = [
    '[Mira] hp = 15',
    'Mira.hp: 15',
    'Mira.hp: -5',
    'Mira.hp = "15 / 20"',
    'Mira．hp－５',
    'Mira.hp - 5 (arrow)',
  ];
  for (const text of [...hit, ...alike, 'Mira.hp - 2, Mira.hp - 3', 'Mira.hp - 2\r\nMira.hp - 3']) {
    t.strictSame(call(text, start).state.characters.Mira.hp, { value: 15, max: 20 }, text);
  }
  t.strictSame(
    call('Dr. Jean-Luc.hit-points = 3; 龍.体力 + 0.1; 龍.体力 + 0.2; 龍.quest = Go north; then - wait, rest')
      .state.characters,
    {
      'Dr. Jean-Luc': { 'hit-points': 3 },
      龍: { 体力: 0.3, quest: 'Go north; then - wait, rest' },
    },
  );
  t.strictSame(call('A.bag = sword, map; A.bag + torch x2, +1 ring').state.characters.A.bag.items, {
    sword: 1,
    map: 1,
    torch: 2,
    '+1 ring': 1,
  });
  t.equal(call('Mira.gold + 1,000', start).state.characters.Mira.gold, 1005);
});

await t.test('bounds hold', async (t) => {
  const hp = (text: string) => call(text, start).state.characters.Mira.hp;
  t.strictSame(['Mira.hp - 50', 'Mira.hp + 50', 'Mira.hp = 99', 'Mira.hp = 25/30'].map(hp), [
    { value: 0, max: 20 },
    { value: 20, max: 20 },
    { value: 20, max: 20 },
    { value: 25, max: 30 },
  ]);
});

await t.test('a mistake is told how to mend it', async (t) => {
  const remedies = {
    'hp - 5': /as in "Mira\.hp"/,
    'Mira.health - 5': /There is: hp, gold, items, mood\. Set it first/,
    'Mira.hp - 1d6': /Roll dice first/,
    'Mira.hp = low': /is a number, now 20\/20/,
    'Mira.gold - 9': /is only 5.*"Mira\.gold = -4"/,
    'Mira.items - sword': /has only: rope, 3 arrows/,
    'Mira.mood + 1': /is no number/,
    'Mira takes a hit': /Use =, \+ or -/,
  };
  for (const [text, remedy] of Object.entries(remedies))
    t.throws(() => call(`Mira.gold + 0\n${text}`, start), remedy, text);
});

await t.test('what the view shows can be sent back unchanged', async (t) => {
  const shown = readSheet(start.characters).flatMap(({ name, entries }) =>
    entries.map((entry) => `${name}.${entry.name} = ${entry.text}`),
  );
  t.equal(shown.length, 4);
  t.strictSame(call(shown.join('\n'), start).state, start);
});

await t.test('no text or damaged state does more than fail with a reason', async (t) => {
  const word = fc.constantFrom(
    'Mira',
    '__proto__',
    'constructor',
    '.',
    '.hp',
    '.items',
    ' ',
    '=',
    '+',
    ' - ',
    '5',
    '/',
    ';',
    ',',
    'remove ',
    '"',
    '[',
    ']',
  );
  const entry = fc.oneof(
    fc.jsonValue(),
    fc.record({ value: fc.jsonValue(), max: fc.jsonValue(), items: fc.jsonValue() }),
  );
  const state = fc.oneof(
    fc.constant(start),
    fc.record({ characters: fc.oneof(fc.jsonValue(), fc.record({ Mira: fc.record({ hp: entry }) })) }),
  );
  const property = fc.property(fc.array(word, { maxLength: 9 }), state, (words, given) => {
    readSheet(given.characters);
    try {
      assert.doesNotMatch(call(`Mira${words.join('')}`, given).pin, /NaN|undefined/);
    } catch (error: any) {
      assert.match(error.message, /^Nothing was changed/);
      assert.doesNotMatch(error.message, /Cannot read|is not (iterable|a function)/);
    }
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 14, numRuns: 3000 }));
  t.strictSame(Object.keys(call('__proto__.hp = 1').state.characters), ['__proto__']);
});
