// Whole replies without SillyTavern: what each request holds, and that it fits.
import fc from 'fast-check';
import t from 'tap';
import { Conversation, type Request } from '../../../src/extension/reply/conversation.js';
import { nativeDialect, plainTextDialect, taughtChatDialect } from '../../../src/extension/reply/dialect.js';
import { runReply } from '../../../src/extension/reply/loop.js';
import { MAX_RESULT_BYTES, Pager } from '../../../src/extension/reply/pager.js';
import { chatPieces, textOf, textPieces, type Said } from '../../../src/extension/reply/pieces.js';
import { placeAfter } from '../../../src/extension/reply/record.js';
import type { Candidate } from '../../../src/extension/reply/selection.js';
import type { Round } from '../../../src/extension/reply/transcript.js';
import { fits } from '../../support/fits.js';

type Kind = 'native' | 'taught' | 'text';

const count = (text: string) => Math.ceil(Buffer.byteLength(text) / 4);
const callText = (name: string, args = {}) =>
  `<tool_call>${JSON.stringify({ name, arguments: args })}</tool_call>`;
const textIn = ({ messages }: Request) => messages.map(textOf).join('');

function tool(name: string, server?: string): Candidate {
  const definition = { name, description: 'Looks one thing up. '.repeat(8), parameters: { type: 'object' } };
  return { ...definition, server, isAlwaysInView: !server, definition: () => definition };
}

/** As many turns as SillyTavern would fit into `tokens`. The last two replies have a call with `oldResult`. */
function historyOf(tokens: number, oldResult = 'Old result'): Said[] {
  const turns = Math.floor(tokens / 130);
  const history = Array.from({ length: turns }, (_, turn): Said[] => {
    const calls = [{ id: `old${turn}`, name: 'get', args: '{}', status: 'done' as const, result: oldResult }];
    const rounds = turn >= turns - 2 ? [{ ...placeAfter(`Reply ${turn}.`), calls }] : undefined;
    return [
      { name: 'User', mes: `Question ${turn}?`, isUser: true },
      { name: 'Sera', mes: `Reply ${turn}.\n\n${'Words. '.repeat(60)}End.`, isUser: false, rounds },
    ];
  });
  return [...history.flat(), { name: 'User', mes: 'The last question?', isUser: true }];
}

function formatOf(kind: Kind, history: Said[]) {
  if (kind === 'text') {
    const turns = history.map(({ name, mes }) => `[${name}]${mes}[/]`);
    const pieces = textPieces(`The card.${turns.join('')}[Sera]`, { examples: '', turns }, history);
    return { ...pieces, dialect: plainTextDialect(['[/]'], (text) => text), provider: undefined };
  }
  const messages = history.map(({ mes, isUser }) => ({ role: isUser ? 'user' : 'assistant', content: mes }));
  const pieces = chatPieces([{ role: 'system', content: 'The card.' }, ...messages], history, false);
  const provider = kind === 'native' ? { source: 'custom', model: 'scripted' } : undefined;
  return { ...pieces, dialect: provider ? nativeDialect(provider) : taughtChatDialect, provider };
}

interface Scene {
  kind: Kind;
  limit: number;
  history?: Said[];
  candidates?: Candidate[];
  recent?: string[];
  answers?: (string | ((request: Request) => string))[];
  results?: string[];
}

async function play({ kind, limit, history = historyOf(300), answers = [], results = [], ...scene }: Scene) {
  const { candidates = [tool('get')], recent = [] } = scene;
  const requests: Request[] = [];
  const rounds: Round[] = [];
  const pager = new Pager();
  const format = formatOf(kind, history);
  const conversation = new Conversation({
    ...format,
    limit,
    candidates,
    recent,
    pager,
    isPlainText: kind === 'text',
    tokenizer: { text: async (text) => count(text), message: async ({ content }) => count(content) },
    reasoning: undefined,
    toolNames: new Set(candidates.map(({ name }) => name)),
    expect() {},
    hasLinks: () => false,
    async *send(request) {
      const answer = answers[requests.push(request) - 1] ?? 'The end.';
      yield { text: typeof answer === 'string' ? answer : answer(request), json: '{}' };
    },
  });
  await conversation.prepare();
  const left = [...results];
  await runReply({
    model: conversation,
    tools: {
      describe: () => ({ isReadOnly: false }),
      run: async (call) => ({
        status: 'done',
        result: call.name === 'read_more' ? pager.nextPage(call) : pager.firstPage(call, left.shift() || '-'),
      }),
    },
    transcript: { rounds, storyChanged() {}, callsChanged() {} },
    signal: new AbortController().signal,
    maxRounds: 50,
  });
  const sizeOf = (request: Request) =>
    count(
      textIn(request) + request.messages.map(({ tool_calls }) => JSON.stringify(tool_calls) ?? '').join(''),
    ) + (request.isNative ? count(format.dialect.describe(request.definitions)) : 0);
  const read = rounds.flatMap(({ calls }) => calls.map(({ result }) => result));
  return { requests, sizes: requests.map(sizeOf), read, conversation };
}

await t.test("no request passes the context or loses the user's message", async (t) => {
  const result = fc
    .tuple(fc.constantFrom('word ', '龍🐉'), fc.nat(9000))
    .map(([unit, times]) => unit.repeat(times));
  const scene = fc.record({
    kind: fc.constantFrom<Kind>('native', 'taught', 'text'),
    limit: fc.integer({ min: 1500, max: 9000 }),
    filled: fc.constantFrom(0.3, 1),
    oldResult: result,
    rounds: fc.array(fc.array(result, { minLength: 1, maxLength: 2 }), { maxLength: 4 }),
  });
  const property = fc.asyncProperty(scene, async ({ kind, limit, filled, oldResult, rounds }) => {
    const { requests, sizes, read } = await play({
      kind,
      limit,
      history: historyOf(limit * filled, oldResult),
      answers: rounds.map((results) => results.map(() => callText('get')).join('\n')),
      results: rounds.flat(),
    });
    return (
      sizes.every((size) => size <= limit) &&
      requests.every((request) => /The card\.[^]*The last question\?/.test(textIn(request))) &&
      read.every((text) => !/\p{Cs}/u.test(text) && Buffer.byteLength(text) <= MAX_RESULT_BYTES)
    );
  });
  await t.resolves(fc.assert(property, { seed: 13, numRuns: 120 }));
});

await t.test(
  'in a full context, a plain text still only grows, by what the model itself wrote',
  async (t) => {
    const written = "She swings. <tool_call>{name: 'get', arguments: {}}</tool_call>";
    const scene = {
      kind: 'text',
      limit: 8000,
      history: historyOf(8000),
      answers: [`${written} It hits!`],
    } as const;
    for (const result of ['4', 'word '.repeat(5000)]) {
      const [first, second] = (
        await play({ ...scene, answers: [...scene.answers], results: [result] })
      ).requests.map(textIn);
      t.ok(second!.startsWith(`${first}${written}\n<tool_response>`));
      t.notMatch(second, /It hits/);
    }
  },
);

await t.test('old calls return to their places, and a long one cannot push out the story', async (t) => {
  const { requests } = await play({ kind: 'native', limit: 8000 });
  fits(t, requests[0]!.messages.slice(2, 5), [
    { content: 'Reply 0.', tool_calls: [{ id: 'old0' }] },
    { role: 'tool', content: 'Old result' },
    { content: /^Words/ },
  ]);
  const turnsSeen = async (oldResult: string) => {
    const [request] = (await play({ kind: 'native', limit: 8000, history: historyOf(8500, oldResult) }))
      .requests;
    t.ok(textIn(request!).includes(oldResult.slice(0, 50)));
    return textIn(request!).match(/Question/g)!.length;
  };
  t.ok((await turnsSeen('word '.repeat(9000))) >= 0.9 * (await turnsSeen('4')));
});

await t.test('a long result can be read whole, a page at a time', async (t) => {
  const whole = Array.from({ length: 2000 }, (_, line) => `Line ${line} 🎲`).join('\n');
  for (const kind of ['native', 'text'] as const) {
    const readOn = (request: Request) => {
      const args = /read_more with (\{.*\})\.\]\s*(<\/tool_response>\s*)?$/.exec(textIn(request))?.[1];
      return args ? callText('read_more', JSON.parse(args)) : 'The end.';
    };
    const answers = [callText('get'), ...Array.from({ length: 30 }, () => readOn)];
    const { read, requests } = await play({
      kind,
      limit: 4000,
      history: historyOf(4000),
      results: [whole],
      answers,
    });
    fits(t, requests[1]!.definitions, [{ name: 'get' }, { name: 'read_more' }]);
    t.equal(read.map((page) => page.replace(/\n\[Cut at .*$/, '')).join(''), whole);
  }
  const { read } = await play({
    kind: 'native',
    limit: 1e6,
    answers: [callText('get')],
    results: ['龍'.repeat(1e5)],
  });
  t.ok(Buffer.byteLength(read[0]!) > 60_000 && Buffer.byteLength(read[0]!) <= MAX_RESULT_BYTES);
});

await t.test("past the budget, servers' tools wait behind the search", async (t) => {
  const servers = (length: number) => Array.from({ length }, (_, index) => tool(`web__tool${index}`, 'web'));
  const offered = async (scene: Partial<Scene>) => {
    const { requests, conversation } = await play({ kind: 'native', limit: 100_000, ...scene });
    return { names: requests[0]!.definitions.map(({ name }) => name), conversation };
  };
  t.equal((await offered({ candidates: servers(10) })).names.length, 10);
  const candidates = [tool('own'), ...servers(500)];
  const { names, conversation } = await offered({ candidates, recent: ['web__tool7', 'gone'] });
  t.strictSame(names, ['own', 'web__tool7', 'find_tools']);
  t.ok((await conversation.spent()).definitions <= 2000);
  fits(t, await conversation.selection.bringIntoView(['web__tool499']), [{ name: 'web__tool499' }]);

  const allRecent = await offered({ candidates, recent: candidates.map(({ name }) => name) });
  t.ok((await allRecent.conversation.spent()).definitions <= 2000);
  const own = await offered({ candidates: Array.from({ length: 300 }, (_, index) => tool(`own${index}`)) });
  fits(t, own.names, { length: 126, 125: 'find_tools' });
  fits(t, await own.conversation.selection.bringIntoView(['own299']), [{ name: 'own299' }]);
  t.equal(own.conversation.selection.definitions.length, 126);
});
