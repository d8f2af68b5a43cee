import fc from 'fast-check';
import t from 'tap';
import { repliesThatKeepCalls } from '../../../src/extension/reply/expiry.js';
import { partReasoning } from '../../../src/extension/reply/inline-reasoning.js';
import { textOf, textPieces, unfold } from '../../../src/extension/reply/pieces.js';
import {
  joinStories,
  readRecord,
  splitAroundCards,
  splitStory,
  storeRounds,
} from '../../../src/extension/reply/record.js';
import type { Call } from '../../../src/extension/reply/transcript.js';
import { fits } from '../../support/fits.js';

const seeded = { seed: 13, numRuns: 300 };
const call: Call = { id: 'a', name: 'roll', args: '{}', status: 'done', result: '4' };
const placesIn = (...stories: string[]) =>
  storeRounds(
    '',
    stories.map((story) => ({ story, calls: [call] })),
  );

await t.test('each round is found again where it happened', async (t) => {
  const story = fc.string({ unit: fc.constantFrom('Hit.', ' ', '\n\n', '🎲', '龍'), maxLength: 20 });
  const property = fc.property(fc.array(story, { maxLength: 5 }), story, (stories, last) => {
    const text = joinStories('', [...stories, last]).trim();
    const pieces = splitStory(text, placesIn(...stories));
    t.strictSame(
      pieces.map((piece) => piece.trim()),
      [...stories, last].map((one) => one.trim()),
    );
    return pieces.join('') === text;
  });
  fc.assert(property, { ...seeded, numRuns: 60 });
});

await t.test('after an edit it follows its words, or else takes the nearest paragraph', async (t) => {
  const places = placesIn('She swings.');
  t.strictSame(splitStory('A cry!\n\nShe swings.\n\nA hit.', places), [
    'A cry!\n\nShe swings.',
    '\n\nA hit.',
  ]);
  t.strictSame(splitStory('Ella ataca.\n\nUn golpe.', places), ['Ella ataca.', '\n\nUn golpe.']);
  t.strictSame(splitStory('', places), ['', '']);
  t.strictSame(splitStory('A cry!\nShe swings.\nA hit.', placesIn('A cry!\n\nShe swings.')), [
    'A cry!\nShe swings.',
    '\nA hit.',
  ]);
});

await t.test("calls stay inside their reply's turn, even if their words are gone", async (t) => {
  const said = { name: 'Sera', mes: 'She hews.', isUser: false, rounds: placesIn('She swings, and swings.') };
  const turn = '[Sera]She hews.[/]\n\n';
  const { rounds, rest } = unfold(textPieces(turn, { examples: '', turns: [turn] }, [said]).pieces[0]!);
  t.strictSame([rounds[0]!.story, ...rest.map(textOf)], ['[Sera]She hews.', '[/]\n\n']);
});

await t.test('a call in mid-phrase leaves the phrase whole, and its card follows the line', async (t) => {
  const story = joinStories('', ['*She throws the die ', 'and it shows a 4.*\n\nA miss.']);
  t.equal(story, '*She throws the die and it shows a 4.*\n\nA miss.');
  const places = placesIn('*She throws the die ');
  t.equal(splitStory(story, places)[0], '*She throws the die');
  t.equal(splitAroundCards(story, places)[0], '*She throws the die and it shows a 4.*');
  t.equal(joinStories('', ['*She throws.', '*A miss.*']), '*She throws.\n\n*A miss.*');
});

await t.test('a record from a stranger is read as plain values, and names no outside file', async (t) => {
  const urls = [
    'https://example.test/a.png',
    '//example.test/a.png',
    '/characters/mcp-hub-media/../../api/x.png',
  ];
  const own = { type: 'image', url: '/characters/mcp-hub-media/a1.png' };
  const media = [...urls.map((url) => ({ type: 'image', url })), own];
  const calls = [{ name: { toString: 1 }, status: 'other', media }, null];
  fits(t, readRecord({ version: 1, rounds: [{ calls }, 7] }), [
    { calls: [{ name: '', status: 'failed', media: [own] }] },
  ]);
  t.strictSame(readRecord({ version: 2, rounds: [{ calls: [call] }] }), []);
  const any = fc.jsonValue({ maxDepth: 2 });
  const round = fc.record({
    at: any,
    after: any,
    echo: any,
    calls: fc.array(fc.record({ args: any, result: any })),
  });
  const property = fc.property(fc.array(round), (rounds) => {
    const read = readRecord({ version: 1, rounds });
    const texts = read.flatMap((one) => one.calls).flatMap(({ args, result }) => [args, result]);
    return (
      splitStory('A story.', read).join('') === 'A story.' && texts.every((text) => typeof text === 'string')
    );
  });
  t.doesNotThrow(() => fc.assert(property, seeded));
});

await t.test('calls expire a few replies at a time, and never sooner than asked', async (t) => {
  const kept = (atLeast: number) =>
    Array.from({ length: 9 }, (_, count) => repliesThatKeepCalls(count, atLeast));
  t.strictSame(kept(2), [0, 1, 2, 3, 4, 2, 3, 4, 2]);
  t.strictSame(kept(1), [0, 1, 1, 1, 1, 1, 1, 1, 1]);
  t.strictSame(kept(0), [0, 0, 0, 0, 0, 0, 0, 0, 0]);
});

await t.test('reasoning is parted from the story of a round', async (t) => {
  const tags = { prefix: '<think>\n', suffix: '\n</think>', startsOpen: false };
  t.strictSame(partReasoning('\n<think>Hm.</think>A hit.', tags), { reasoning: 'Hm.', story: 'A hit.' });
  t.strictSame(partReasoning('<thi', tags), { reasoning: '', story: '' });
  t.strictSame(partReasoning('Hm.', { ...tags, startsOpen: true }), { reasoning: 'Hm.', story: '' });
  t.strictSame(partReasoning('A <think>', tags), { reasoning: '', story: 'A <think>' });
});
