// One scene, played against the strict mock of each provider in turn, streamed and not.
import t, { type Test } from 'tap';
import { containing, fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';
import { png } from './support/providers/images.js';
import { PROVIDERS, startProviders, type MockProvider, type Turn } from './support/providers/server.js';
import type { Item, Reading } from './support/providers/wire.js';

const providers = await startProviders(t);
const modelKey = (source: string) => `${source === 'makersuite' ? 'google' : source}_model`;
const stage = await startChatStage(t, {
  tavern: {
    prepare: providers.redirect,
    config: { logging: { minLogLevel: 1 } },
    settings({ oai_settings: settings }) {
      for (const { source, model } of Object.values(PROVIDERS)) settings[modelKey(source)] = model;
      Object.assign(settings, { show_thoughts: true, reasoning_effort: 'low', media_inlining: true });
      Object.assign(settings, {
        max_context_unlocked: true,
        openai_max_context: 100_000,
        use_sysprompt: true,
      });
    },
  },
});
const { tab, page } = stage;

const list = { type: 'array', items: { type: 'string', minLength: 1 }, maxItems: 500 };
const received: unknown[] = [];
await stage.provideAllowed('cast-spell', (args) => (received.push(args), `${args.spell} is cast.`), {
  schema: {
    type: 'object',
    properties: {
      spell: { type: 'string', maxLength: 40 },
      target: { type: ['string', 'null'], description: 'Whom it strikes' },
      runes: list,
      herbs: list,
    },
    required: ['spell'],
  },
});
const picture = (data: string, mimeType = 'image/png') => ({ type: 'image', data, mimeType });
await stage.provideAllowed('scry', ({ isHeavy }) => ({
  content: isHeavy
    ? [picture(png(1200, 1200, 0))]
    : [picture(png(8100, 20)), picture(png(20, 20), 'image/jpeg')],
}));
let waits = 0;
await stage.provideAllowed('wait', () => new Promise(() => waits++));
await tab.inTavern(({ ToolManager }) => void (ToolManager.RECURSE_LIMIT = 2));

async function switchTo({ source, model }: MockProvider) {
  await page.evaluate(`$('#chat_completion_source').val('${source}').trigger('change')`);
  const isReady = ({ onlineStatus, getChatCompletionModel }: any, model: string) =>
    onlineStatus !== 'no_connection' && getChatCompletionModel() === model;
  await eventually(() => tab.inTavern(isReady, model), `${source} to connect`);
}

/** A call to a tool, by the name that this provider was given for it. */
const calling = ({ tools }: Reading, start: string, args: object = {}) => ({
  name: tools.find(({ name }) => name.startsWith(start))!.name,
  args: JSON.stringify(args),
});

/** Runs a command that makes a reply, and resolves to the requests, of which none may be refused. */
async function generate(t: Test, command: string, ...turns: Turn[]) {
  providers.script(...turns);
  await stage.script(command).catch(() => {});
  await stage.untilTurnEnds();
  t.strictSame(providers.refusals, [], 'nothing is refused');
  t.equal(providers.requests.length, turns.length, 'each request is answered once');
  return providers.requests;
}
const say = (t: Test, text: string, ...turns: Turn[]) =>
  generate(t, `/send ${text} | /trigger await=true`, ...turns);

const lastMessage = () => tab.inTavern(({ chat }) => chat.at(-1));

/** Checks that these stand in the prompt, in this order. */
function reads(t: Test, { items }: Reading, wanted: [Item['kind'], string][], message: string) {
  let from = 0;
  const missing = wanted.filter(([kind, part]) => {
    const at = items.findIndex(
      (item, index) => index >= from && item.kind === kind && item.text.includes(part),
    );
    from = Math.max(from, at + Number(kind === 'image'));
    return at < 0;
  });
  t.strictSame(missing, [], message);
}

let take = 0;
/** What the provider before has left in the chat. */
let earlier: [Item['kind'], string][] = [];

async function play(t: Test, provider: MockProvider) {
  const n = `#${++take}.`;
  received.length = 0;
  const [first, second, third] = await say(
    t,
    `Fight ${n}`,
    (request) => ({
      reasoning: `Fire first ${n}`,
      story: `She lifts her staff ${n}`,
      calls: [
        calling(request, 'cast', { spell: `Fire ${n}`, target: null }),
        calling(request, 'cast', { spell: `Ice ${n}`, target: 'wolf' }),
      ],
    }),
    (request) => ({ reasoning: `Now look ${n}`, calls: [calling(request, 'scry')] }),
    { reasoning: `Done ${n}`, story: `The wolf flees ${n}` },
  );
  t.strictSame(received, [
    { spell: `Fire ${n}`, target: null },
    { spell: `Ice ${n}`, target: 'wolf' },
  ]);
  reads(t, first!, earlier, "another provider's calls are replayed");
  t.match(JSON.stringify(first!.tools), /maxLength\W+40.*Whom it strikes.*maxItems\W+500/, 'limits are told');
  const spells: typeof earlier = [
    ['user', `Fight ${n}`],
    ['story', `She lifts her staff ${n}`],
    ['call', `Fire ${n}`],
    ['call', `Ice ${n}`],
    ['result', `Fire ${n} is cast.`],
    ['result', `Ice ${n} is cast.`],
  ];
  reads(t, second!, spells, 'story, calls and results go back');
  if (provider.reasons) {
    reads(
      t,
      third!,
      [
        ['reasoning', `Fire first ${n}`],
        ['reasoning', `Now look ${n}`],
      ],
      'and the reasoning',
    );
  }
  reads(
    t,
    third!,
    [
      ['story', `staff ${n}`],
      ['image', 'image/'],
      ['image', 'image/'],
    ],
    'both images are seen',
  );
  t.strictSame(
    [first!.mayCall, second!.mayCall, third!.mayCall],
    [true, true, false],
    'the last round has no calls',
  );
  t.equal((await lastMessage()).mes, `She lifts her staff ${n}\n\nThe wolf flees ${n}`, 'it is one reply');

  const stopWhileWaiting = async (story: string) => {
    const before = waits;
    const stopping = eventually(() => waits > before || providers.refusals.length > 0).then(() =>
      page.click('#mes_stop'),
    );
    const requests = await say(t, `Rest ${n}`, (request) => ({
      reasoning: 'Hm.',
      story,
      calls: [calling(request, 'wait')],
    }));
    await stopping;
    return requests[0]!;
  };
  reads(
    t,
    await stopWhileWaiting(`She sits ${n}`),
    [...spells, ['story', `The wolf flees ${n}`]],
    'the next turn replays them',
  );

  const stopped = (story: string): typeof earlier => [
    ['story', story],
    ['call', '{}'],
    ['result', 'stopped'],
  ];
  const light: Turn = (request) => ({
    reasoning: 'Hm.',
    calls: [calling(request, 'cast', { spell: `Light ${n}` })],
  });
  const [, continued] = await generate(t, '/continue await=true', light, { story: `It is bright ${n}` });
  reads(
    t,
    continued!,
    [...stopped(`She sits ${n}`), ['result', `Light ${n} is cast.`]],
    'a stopped reply is continued',
  );
  t.match((await lastMessage()).mes, new RegExp(`^She sits ${n}\\s+It is bright ${n}$`));

  await stopWhileWaiting(`She sleeps ${n}`);
  earlier = [...stopped(`She sleeps ${n}`), ['user', `Wake ${n}`]];
  const [afterStop] = await say(t, `Wake ${n}`, { story: `She wakes ${n}` });
  reads(t, afterStop!, earlier, 'a turn after Stop');
}

for (const [name, provider] of Object.entries(PROVIDERS)) {
  for (const isStreamed of [true, false]) {
    void t.test(`${name}, ${isStreamed ? 'streamed' : 'not streamed'}`, async (t) => {
      await switchTo(provider);
      await tab.setCompletionSettings({ stream_openai: isStreamed });
      // A short chat is quicker. Each provider still takes over the chat of the one before.
      if (!isStreamed) {
        await stage.newChat();
        earlier = [];
      }
      await play(t, provider);
      await tab.clearToasts();
    });
  }
}

void t.test('Claude gets an image of over 5 MB, and its prefill only once', async (t) => {
  await switchTo(PROVIDERS.Claude);
  await tab.setCompletionSettings({ assistant_prefill: 'In character:', reasoning_effort: 'auto' });
  const scry: Turn = (request) => ({ calls: [calling(request, 'scry', { isHeavy: true })] });
  const [first, second] = await say(t, 'Look.', scry, { story: 'It is dark.' });
  fits(t, [first!.items.at(-1), second!.items.at(-1)], [{ text: 'In character:' }, { kind: 'image' }]);
});

void t.test(
  'smooth streaming, which repeats an event for each letter, spoils no call or signature',
  async (t) => {
    await tab.inTavern(
      ({ powerUserSettings }) =>
        void Object.assign(powerUserSettings, { smooth_streaming: true, smooth_streaming_speed: 100 }),
    );
    await tab.setCompletionSettings({ stream_openai: true });
    await switchTo(PROVIDERS.OpenRouter);
    const cast: Turn = (request) => ({
      reasoning: 'Softly.',
      story: 'So.',
      calls: [calling(request, 'cast', { spell: 'Mist' })],
    });
    const [, second] = await say(t, 'Hide.', cast, { story: 'Gone.' });
    reads(
      t,
      second!,
      [
        ['reasoning', 'Softly.'],
        ['result', 'Mist is cast.'],
      ],
      'both go back',
    );
    t.equal((await lastMessage()).mes, 'So.\n\nGone.');
  },
);

void t.test("Gemini, which takes no search beside tools, still has the user's Google search", async (t) => {
  await switchTo(PROVIDERS.Gemini);
  await tab.setCompletionSettings({ enable_web_search: true });
  const search: Turn = (request) => ({
    calls: [calling(request, 'google_search', { query: 'wolves in winter' })],
  });
  const [, searching, last] = await say(
    t,
    'Look it up.',
    search,
    { story: 'They hunt elk.' },
    { story: 'Elk, then.' },
  );
  fits(t, searching, {
    body: { tools: [{ google_search: {} }] },
    items: [{ text: containing('wolves in winter') }],
  });
  reads(t, last!, [['result', 'They hunt elk.']], 'what it found is a result');
  t.equal((await lastMessage()).mes, 'Elk, then.');
});

void t.test('the page had no error', async (t) => void t.strictSame(tab.errors, []));
