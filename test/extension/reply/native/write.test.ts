// What providers refuse is tested against their mocks, in test/browser. This has the rest.
import t from 'tap';
import { NativeReader } from '../../../../src/extension/reply/native/read.js';
import { nativeBody, nativeMessages } from '../../../../src/extension/reply/native/write.js';
import { readRecord, RECORD_VERSION, storeRounds } from '../../../../src/extension/reply/record.js';
import type { Round } from '../../../../src/extension/reply/transcript.js';
import { fits } from '../../../support/fits.js';

const round = (fields: Partial<Round> = {}): Round => ({
  story: 'I roll.',
  calls: [{ id: 'functions.roll:0', name: 'roll', args: '{"sides":6}', status: 'done', result: '4' }],
  ...fields,
});

function bodyFor(
  address: string,
  { rounds = [round()], parameters = {}, template = {}, mayCall = true, names = ['roll'] } = {},
): any {
  const [source, model] = address.split(' ') as [string, string];
  const provider = { source, model };
  const messages = [
    { role: 'user', content: 'Roll.' },
    ...rounds.flatMap((one) => nativeMessages(one, provider)),
  ];
  const definitions = names.map((name) => ({ name, description: 'Rolls.', parameters }));
  return JSON.parse(
    JSON.stringify(nativeBody(template, { messages, definitions, mayCall, isFollowUp: true }, provider)),
  );
}
const shown = (address: string, field: object) =>
  bodyFor(address, { parameters: { properties: { field } } }).tools[0].function.parameters.properties.field;

void t.test('a round is a call and its result, with notes after the last', async (t) => {
  t.strictSame(bodyFor('openai gpt-4o', { rounds: [round({ notes: ['Answer now.'] })] }).messages.slice(1), [
    {
      role: 'assistant',
      content: 'I roll.',
      tool_calls: [
        { id: 'call00000', type: 'function', function: { name: 'roll', arguments: '{"sides":6}' } },
      ],
    },
    { role: 'tool', tool_call_id: 'call00000', content: '4\n\nAnswer now.' },
  ]);
});

void t.test('another round leaves the messages before it as they were', async (t) => {
  for (const address of [
    'openai gpt-4o',
    'claude claude-opus-5',
    'deepseek chat',
    'vertexai gemini',
    'cohere a',
  ]) {
    const { messages } = bodyFor(address);
    t.strictSame(
      bodyFor(address, { rounds: [round(), round()] }).messages.slice(0, messages.length),
      messages,
    );
  }
});

void t.test('a limit or a null that a provider refuses still reaches the model', async (t) => {
  const text = { type: 'string', description: 'Dice', maxLength: 80 };
  t.strictSame(shown('openai gpt-4o', text), text);
  t.strictSame(shown('openrouter x-ai/grok-4', text), {
    type: 'string',
    description: 'Dice. (maxLength: 80)',
  });
  const orNull = (...types: string[]) => ({
    anyOf: [...types, 'null'].map((type) => ({ type })),
    description: 'Who',
  });
  const first = { type: 'string', description: 'Who', nullable: true };
  t.strictSame(shown('vertexai gemini', orNull('string')), first);
  t.strictSame(shown('vertexai gemini', orNull('string', 'integer')), {
    anyOf: [first, { type: 'integer', nullable: true }],
  });
  const named = { type: 'object', properties: { maxItems: { type: 'integer' }, title: { type: 'string' } } };
  t.strictSame(
    [shown('xai grok', named), shown('vertexai gemini', named)],
    [named, named],
    'parameters named like keywords',
  );
});

void t.test('names that differ only in a hyphen stay apart for Cohere', async (t) => {
  const names = ['a-b', 'a_b'];
  const reader = new NativeReader({ source: 'cohere', model: 'a' }, names);
  reader.read(JSON.stringify({ message: { tool_calls: bodyFor('cohere a', { names }).tools } }));
  t.strictSame(
    reader.calls.map(({ name }) => name),
    names,
  );
});

void t.test('where a ban would not arrive, the tools go and the results stay', async (t) => {
  fits(t, bodyFor('custom local', { mayCall: false }), { tools: Array, tool_choice: 'none' });
  const excluded = bodyFor('custom local', {
    mayCall: false,
    template: { custom_exclude_body: '- tool_choice', tools: [{}] },
  });
  for (const body of [bodyFor('zai glm-5', { mayCall: false }), excluded]) {
    fits(t, body, {
      tools: undefined,
      messages: [
        { role: 'user' },
        { content: 'I roll.', tool_calls: undefined },
        { role: 'user', content: /roll.*6.*\n4$/ },
      ],
    });
  }
});

void t.test('AI21 gets calls one at a time', async (t) => {
  const calls = [...round().calls, ...round().calls];
  const { messages } = bodyFor('ai21 jamba', { rounds: [round({ calls })] });
  t.equal(messages.map(({ role }: any) => role).join(), 'user,assistant,tool,assistant,tool');
});

void t.test('a signature is neither written to a chat file nor read from one', async (t) => {
  const echo = { model: 'claude:a', fields: { reasoning_content: 'Hm.' } };
  const signed = round({ echo: { ...echo, fresh: { thinking: [{ signature: 'abc' }] } } });
  t.strictSame(storeRounds('', [signed])[0]!.echo, echo);
  t.strictSame(readRecord({ version: RECORD_VERSION, rounds: [signed] })[0]!.echo, echo);
});

void t.test('Kimi keeps its ids, and gets reasoning with every call', async (t) => {
  fits(t, bodyFor('moonshot kimi-k2.5').messages[1], {
    reasoning_content: ' ',
    tool_calls: [{ id: 'functions.roll:0' }],
  });
});

void t.test(
  "Gemini's signature goes back where it is reached as if it were OpenAI, and to no other",
  async (t) => {
    const reader = new NativeReader({ source: 'custom', model: 'gemini-3-pro' }, ['roll']);
    const extra_content = { google: { thought_signature: 'abc' } };
    reader.read(
      JSON.stringify({
        choices: [{ message: { tool_calls: [{ function: { name: 'roll' }, extra_content }] } }],
      }),
    );
    const sent = (address: string) =>
      bodyFor(address, { rounds: [round({ echo: reader.echo })] }).messages[1].tool_calls[0].extra_content;
    t.strictSame([sent('custom gemini-3-pro'), sent('nanogpt gemini-3-pro')], [extra_content, undefined]);
  },
);
