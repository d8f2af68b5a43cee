import fc from 'fast-check';
import t from 'tap';
import { runReply, type Answer, type Calling } from '../../../src/extension/reply/loop.js';
import type { Round } from '../../../src/extension/reply/transcript.js';
import { fits } from '../../support/fits.js';

const says = (story: string, ...names: string[]): Answer => ({
  story,
  calls: names.map((name) => ({ id: 'same', name, args: '{}' })),
});
const garbled: Answer = { story: '', calls: [], unreadable: '<tool_call>{', written: '<tool_call>{' };

/** Tools named `read…` only read. With `stopAt`, the user stops at that request or call, counted from 0. */
async function play(answers: (Answer | Error)[], { maxRounds = 3, stopAt = -1 } = {}) {
  const stopper = new AbortController();
  const rounds: Round[] = [];
  const asked: Calling[] = [];
  const log: string[] = [];
  let steps = 0;
  const step = () => steps++ === stopAt && stopper.abort();
  const ending = await runReply({
    model: {
      async answer(_rounds, calling, onStory, signal) {
        const answer = answers[asked.push(calling) - 1] ?? says('The end.');
        if (answer instanceof Error) throw answer;
        onStory(answer.story);
        step();
        signal.throwIfAborted();
        return answer;
      },
      fitResults: async () => {},
    },
    tools: {
      describe: (name) => ({ isReadOnly: name.startsWith('read') }),
      async run({ name }) {
        log.push(`+${name}`);
        step();
        await new Promise(setImmediate);
        log.push(`-${name}`);
        return { status: 'done', result: `${name} ran`, endsReply: name === 'stealth' };
      },
    },
    transcript: { rounds, storyChanged() {}, callsChanged() {} },
    signal: stopper.signal,
    maxRounds,
  }).catch((error: Error) => error);
  return { ending, rounds, asked, log, calls: rounds.flatMap((round) => round.calls) };
}

await t.test('neighbours that only read run side by side, and all else in order', async (t) => {
  const { log } = await play([says('', 'read1', 'read2', 'write', 'read3')]);
  t.equal(log.join(' '), '+read1 +read2 -read1 -read2 +write -write +read3 -read3');
});

await t.test(
  'the last round forbids calls, and a model that calls all the same is asked again',
  async (t) => {
    const { ending, asked, calls, rounds } = await play([says('', 'a'), says('', 'b')], { maxRounds: 1 });
    t.equal(ending, 'out of rounds');
    t.strictSame(asked, ['allowed', 'forbidden', 'forbidden']);
    fits(t, calls, [{ name: 'a' }]);
    fits(t, rounds, [{ notes: [/No more tools/, /Now write/] }, { story: 'The end.' }]);
    t.equal((await play([says('', 'a'), says(''), says(' ')])).ending, 'silent');
  },
);

await t.test('a call that cannot be read gets one more try', async (t) => {
  const mended = await play([garbled, says('', 'a')]);
  t.strictSame(mended.asked, ['allowed', 'required', 'allowed']);
  fits(t, mended.calls, [{ name: 'a', status: 'done' }]);
  const lost = await play([garbled, garbled]);
  t.strictSame(lost.asked, ['allowed', 'required', 'allowed']);
  fits(t, lost.calls, [{ status: 'failed', result: /could not be read/ }]);
});

await t.test('a tool may end the reply', async (t) => {
  fits(t, await play([says('', 'stealth')]), { ending: 'answered', asked: ['allowed'] });
});

await t.test('however a reply goes, it ends, and all that ran is in the transcript', async (t) => {
  const answer = fc.oneof(
    fc
      .tuple(fc.constantFrom('', 'Story.'), fc.array(fc.constantFrom('read', 'write'), { maxLength: 3 }))
      .map(([story, names]) => says(story, ...names)),
    fc.constantFrom(garbled, new Error('down')),
  );
  const options = fc.record({
    maxRounds: fc.integer({ min: 1, max: 4 }),
    stopAt: fc.integer({ min: -1, max: 9 }),
  });
  const property = fc.asyncProperty(
    fc.array(answer, { maxLength: 12 }),
    options,
    async (answers, options) => {
      const { ending, rounds, asked, log, calls } = await play(answers, options);
      const started = log.filter((line) => line.startsWith('+'));
      return (
        calls.filter(({ status }) => status === 'done').length === started.length &&
        calls.every(({ status, result }) => status !== 'running' && result !== '') &&
        new Set(calls.map(({ id }) => id)).size === calls.length &&
        rounds.filter((round) => round.calls.length > 0).length <= options.maxRounds &&
        asked.length <= 2 * options.maxRounds + 2 &&
        (ending !== 'answered' || calls.length === 0 || rounds.some(({ story }) => story))
      );
    },
  );
  await t.resolves(fc.assert(property, { seed: 13, numRuns: 400 }));
});
