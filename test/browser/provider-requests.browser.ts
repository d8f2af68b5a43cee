// Random histories, through SillyTavern's server and its converters to each strict mock. No page is needed.
import fc from 'fast-check';
import { deepStrictEqual, ok } from 'node:assert';
import t from 'tap';
import { portableSchema } from '../../src/extension/model/portable-schema.js';
import { NativeReader } from '../../src/extension/reply/native/read.js';
import { nativeBody, nativeMessages } from '../../src/extension/reply/native/write.js';
import type { Definition, Message, Round } from '../../src/extension/reply/transcript.js';
import { png } from './support/providers/images.js';
import { PROVIDERS, startProviders, type MockProvider } from './support/providers/server.js';
import { startSillyTavern } from './support/sillytavern.js';

t.setTimeout(600_000);
const providers = await startProviders(t);
const tavern = await startSillyTavern(t, {
  prepare: providers.redirect,
  config: { disableCsrfProtection: true, logging: { minLogLevel: 1 } },
});

const IMAGE = `data:image/png;base64,${png(2, 2)}`;
const many = { type: 'array', items: { type: 'string', minLength: 1 }, maxItems: 500 };
const odd = { type: ['string', 'integer', 'null'], description: 'Any of three' };
const DEFINITIONS: Definition[] = [
  {
    name: 'roll-dice',
    description: 'Rolls.',
    parameters: portableSchema({ properties: { many, more: many, odd } }),
  },
  { name: 'web_search', description: 'Searches.', parameters: portableSchema({}) },
  // As other extensions give them.
  { name: 'Draw a picture', description: '', parameters: {} },
  {
    name: 'theirs',
    description: 'Theirs.',
    parameters: {
      $schema: 'http://json-schema.org/draft-04/schema#',
      type: 'object',
      additionalProperties: false,
      properties: {
        odd,
        many,
        fixed: { const: 1 },
        level: { type: 'integer', enum: [1, 2] },
        none: { type: 'null' },
      },
    },
  },
];

const call = fc.record({
  id: fc.constantFrom('', 'call_1', 'call00001', 'functions.roll:0', 'x'.repeat(50), 'abcdefghi'),
  name: fc.constantFrom('roll-dice', 'web_search', 'multi_tool_use.parallel', '', '骰子'),
  args: fc.constantFrom('{}', '{"many":["a"]}', '', '[1]', '{"cut":', 'null'),
});
const echo = fc.constantFrom(undefined, 'other', 'own');
const oldRound = fc.record({
  calls: fc.array(call, { minLength: 1, maxLength: 2 }),
  hasStory: fc.boolean(),
  echo,
});
const scene = fc.record({
  history: fc.array(fc.oneof(fc.constantFrom('user', 'assistant', 'system'), oldRound), {
    minLength: 1,
    maxLength: 6,
  }),
  live: fc.array(fc.record({ hasStory: fc.boolean(), hasImage: fc.boolean() }), { maxLength: 2 }),
  mayCall: fc.boolean(),
  settings: fc.record({
    stream: fc.boolean(),
    use_sysprompt: fc.boolean(),
    enable_web_search: fc.boolean(),
    assistant_prefill: fc.constantFrom('', 'Prefill'),
    custom_prompt_post_processing: fc.constantFrom('', '', 'merge_tools', 'semi_tools', 'strict_tools'),
  }),
});

async function ask(body: any, reader: NativeReader) {
  const response = await fetch(`${tavern.url}/api/backends/chat-completions/generate`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  const text = await response.text();
  deepStrictEqual(providers.refusals, []);
  ok(response.ok && providers.requests.length === 1, text);
  for (const data of body.stream ? text.match(/(?<=^data: ).*/gm)! : [text]) reader.read(data);
}

type Scene = typeof scene extends fc.Arbitrary<infer Value> ? Value : never;

async function play({ source, model, reasons }: MockProvider, { history, live, mayCall, settings }: Scene) {
  const provider = { source, model };
  const template = {
    ...settings,
    chat_completion_source: source,
    model,
    max_tokens: 2000,
    include_reasoning: true,
    reasoning_effort: 'low',
  };
  /** Each text is unique, and must reach the model once and in this order. */
  const texts: string[] = [];
  const text = () => (texts.push(`<${texts.length}>`), texts.at(-1)!);
  const messages: Message[] = [{ role: 'system', content: 'You are a guide.' }];
  const add = (round: Omit<Round, 'story' | 'calls'>, hasStory: boolean, calls: readonly any[]) => {
    const story = hasStory ? text() : '\n';
    const done = calls.map((call) => ({ ...call, id: call.id ?? 'made', status: 'done', result: text() }));
    messages.push(...nativeMessages({ ...round, story, calls: done }, provider));
  };
  for (const step of history) {
    if (typeof step === 'string') {
      // An opening system message may become the system prompt, which the mocks do not list.
      messages.push({ role: step, content: step === 'system' && texts.length === 0 ? 'Be kind.' : text() });
      continue;
    }
    const fields = {
      reasoning_content: 'Old.',
      role: 'system',
      thinking: [{ type: 'thinking' }],
      signature: 'forged',
    };
    const from = step.echo === 'own' ? `${source}:${model}` : 'other';
    add({ echo: step.echo && { model: from, fields } }, step.hasStory, step.calls);
  }
  // Mistral refuses a prefill with or without tools, unless SillyTavern is set up for it.
  if (source === 'mistralai' && messages.at(-1)!.role === 'assistant')
    messages.push({ role: 'user', content: text() });

  for (const [index, round] of [...live, undefined].entries()) {
    const request = {
      messages,
      definitions: DEFINITIONS,
      mayCall: mayCall || round !== undefined,
      isFollowUp: index > 0,
    };
    providers.script(({ tools }) => {
      const calls = tools.map(({ name }) => ({ name, args: '{"a":1}' }));
      return { story: 'Hm.', reasoning: `Thought ${index}.`, calls };
    });
    const names = DEFINITIONS.map(({ name }) => name);
    const reader = new NativeReader(provider, names);
    await ask(nativeBody(template, request, provider), reader);

    const { items, mayCall: couldCall, body } = providers.requests[0]!;
    const read = items.map((item) => item.text).join('\n');
    deepStrictEqual(read.match(/<\d+>/g) ?? [], texts);
    deepStrictEqual(couldCall, request.mayCall);
    deepStrictEqual(
      read.includes('Prefill'),
      source === 'claude' && index === 0 && settings.assistant_prefill !== '',
    );
    deepStrictEqual(
      items.filter(({ kind }) => kind === 'image').length,
      live.slice(0, index).filter((it) => it.hasImage).length,
    );
    if (reasons && index > 0 && (source !== 'claude' || body.thinking))
      ok(read.includes(`Thought ${index - 1}.`), read);
    if (!round) break;
    deepStrictEqual(
      reader.calls.map(({ name, args }) => [name, args]),
      names.map((name) => [name, '{"a":1}']),
    );
    add({ echo: reader.echo, images: round.hasImage ? [IMAGE] : [] }, round.hasStory, reader.calls);
  }
}

const others = {
  'Gemini by OpenRouter': { ...PROVIDERS.OpenRouter, model: 'google/gemini-3-pro' },
  'Vertex without prefills': { ...PROVIDERS.Vertex, model: 'gemini-3.7-flash' },
};
for (const [name, provider] of Object.entries({ ...PROVIDERS, ...others })) {
  void t.test(`${name} accepts any history, and reads all of it in order`, async (t) => {
    const property = fc.asyncProperty(scene, (scene) => play(provider, scene));
    const numRuns = Number(process.env.PROVIDER_RUNS ?? 60);
    const { failed, counterexample, errorInstance } = await fc.check(property, { seed: 1, numRuns });
    t.notOk(failed, failed ? `${String(errorInstance)} ${JSON.stringify(counterexample)}` : 'in all cases');
  });
}
