// Text Completion through real SillyTavern to a real llama-server. Run by .ci/run, which installs that.
import t from 'tap';
import { portableSchema } from '../../src/extension/model/portable-schema.js';
import { callGrammar, callSchema } from '../../src/extension/reply/text/constrain.js';
import { fits } from '../support/fits.js';
import { CONTEXT, startLlamaStage } from './support/llama/stage.js';

t.setTimeout(900_000);
const stage = await startLlamaStage(t);
const { tab, llama, calls } = stage;
const lastText = () => tab.inTavern(({ chat }) => chat.at(-1).mes);
const setStreaming = (isOn: boolean) =>
  tab.inTavern(({ textCompletionSettings }, isOn) => void (textCompletionSettings.streaming = isOn), isOn);

/** A tokenizer may join the prompt's last token to the first new one. */
const NEXT_TO_NONE = 2;

for (const isStreamed of [true, false]) {
  const manner = isStreamed ? 'streamed' : 'not streamed';

  void t.test(`a taught call runs, and the follow-up reuses the first prompt, ${manner}`, async (t) => {
    await setStreaming(isStreamed);
    const { tokens, again } = await stage.measureReuse();
    fits(t, llama.completions, [
      { status: 200, body: { stream: isStreamed || undefined, prompt: /open_door/ } },
      { status: 200 },
    ]);
    t.strictSame(calls.splice(0), [{ door: 'north', force: 3 }]);
    t.equal(await lastText(), 'She pushes.\n\nA stair leads down.');
    t.ok(tokens > 1000 && again <= NEXT_TO_NONE, `${again} of ${tokens} tokens are read again`);
  });

  void t.test(
    `after an unreadable call, the schema makes the model itself write one, ${manner}`,
    async (t) => {
      const completions = await stage.say(
        '<tool_call>the north one, hard</tool_call>',
        undefined,
        'It gives way.',
      );
      fits(t, completions, [
        { status: 200 },
        { status: 200, body: { json_schema: { anyOf: Array } } },
        { status: 200 },
      ]);
      const written = JSON.parse(completions[1]!.content);
      fits(t, written, { name: 'open_door', arguments: { door: /^(north|south)$/, force: Number } });
      t.strictSame(calls.splice(0), [written.arguments]);
      t.equal(await lastText(), 'It gives way.');
    },
  );
}

void t.test('in a full context, too, the follow-up reuses the first prompt', async (t) => {
  await stage.fillContext();
  const { tokens, again } = await stage.measureReuse();
  t.notMatch(llama.completions[0]!.body.prompt, /\b0: the path/, 'the oldest of the story is out');
  t.ok(tokens > 0.8 * CONTEXT && again <= NEXT_TO_NONE, `${again} of ${tokens} tokens are read again`);
});

void t.test('the grammar and the schema are accepted, and hold the model to a call', async (t) => {
  const text = { type: ['string', 'null'], maxLength: 500 };
  const properties = {
    text,
    list: { type: 'array', items: text, maxItems: 500 },
    free: {},
    'a.b-c': { const: 'é"' },
  };
  const definitions = [
    {
      name: 'cast-spell',
      description: '',
      parameters: portableSchema({ properties, required: ['text'] }),
    },
    { name: 'look', description: '', parameters: portableSchema({}) },
  ];
  for (const constraint of [
    { grammar: callGrammar(definitions) },
    { json_schema: callSchema(definitions) },
  ]) {
    for (const seed of [1, 2, 3]) {
      const body = JSON.stringify({ prompt: '<tool_call>', n_predict: 1000, seed, ...constraint });
      const { content }: any = await (
        await fetch(`${llama.serverUrl}/completion`, { method: 'POST', body })
      ).json();
      const call = JSON.parse(content);
      t.match(call.name, /^(cast-spell|look)$/);
      t.type(call.arguments, 'object');
    }
  }
});
