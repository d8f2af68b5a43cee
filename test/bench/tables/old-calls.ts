import { startChatStage } from '../../browser/support/chat-stage.js';
import { expectReply } from '../payloads.js';
import {
  chooseLoop,
  contextOf,
  inTavern,
  LOOK_UP,
  provideLookUp,
  storyOf,
  type ChatStage,
} from '../programs/tavern.js';
import { figure, verdict, type Line, type Run, type Table } from '../table.js';

const TURNS = 60;
const CALLS = ['the mill', 'the river', 'the village'].map((query) => ({
  name: LOOK_UP.name,
  args: { query },
}));

function sharedStart(a: string, b: string) {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** As SillyTavern counts a message with calls, and a result. */
const callTokens = ({ page }: ChatStage, { messages }: any): Promise<number> =>
  page.evaluate(async (all: any[]) => {
    const path = '/scripts/tokenizers.js';
    const parts = all.flatMap(({ role, content, tool_calls: calls }): object[] =>
      calls ? [{ role, tool_calls: JSON.stringify(calls) }] : role === 'tool' ? [{ role, content }] : [],
    );
    return parts.length > 0 ? (await import(path)).countTokensOpenAIAsync(parts) : 0;
  }, messages);

async function play(stage: ChatStage, loop: 'hub' | 'SillyTavern') {
  const { tab, model } = stage;
  await chooseLoop(stage, loop);
  await stage.newChat();
  await tab.setCompletionSettings(contextOf(128_000));
  const openings: any[] = [];
  for (let turn = 1; turn <= TURNS; turn++) {
    model.script(CALLS, storyOf(turn));
    await tab.say(`Question ${turn}?`, `Reply ${turn}.`);
    expectReply(model.toolResults.at(-1) === LOOK_UP.result, model.toolResults);
    openings.push(model.requests[0]);
  }
  const texts = openings.map(({ tools, messages }) => JSON.stringify([tools, messages]));
  const shares = texts
    .slice(-30)
    .map((text, index) => sharedStart(texts.at(index - 31)!, text) / text.length);

  // Calls expire a few replies at a time, so three turns in a row hold the worst case.
  const tokens = await Promise.all(openings.slice(-3).map((request) => callTokens(stage, request)));
  await tab.setCompletionSettings(contextOf(8192));
  await stage.converse('And then?');
  return {
    tokens: Math.max(...tokens),
    turns: model.prompt.match(/Reply \d+\./g)!.length,
    share: (100 * shares.reduce((sum, share) => sum + share)) / shares.length,
  };
}

async function sixtyTurns(run: Run): Promise<Line[]> {
  const stage = await startChatStage(run);
  await provideLookUp(stage);
  const [hub, own] = [await play(stage, 'hub'), await play(stage, 'SillyTavern')];
  const line = (label: string, key: keyof typeof hub, goal: string, isMet: boolean) => ({
    cells: [label, figure(hub[key]), figure(own[key]), verdict(goal, isMet)],
  });
  return [
    line('Tokens of old calls, at most', 'tokens', '1,000', hub.tokens <= 1000),
    line('Turns of story that the model sees at a context of 8,192', 'turns', '55', hub.turns >= 55),
    line('Percent of a prompt that repeats the start of the last', 'share', '90', hub.share >= 90),
  ];
}

export const oldCalls: Table = {
  title: 'Old calls',
  method:
    'Sixty turns of three calls and about 110 tokens of story, played with Seraphina in real SillyTavern, at a ' +
    "context of 128,000. The baseline is SillyTavern's own tool loop. The share that repeats compares the first " +
    'requests of the last 30 turns, in characters.',
  columns: ['After 60 turns', 'mcp-hub', 'Baseline', 'Goal'],
  rows: { turns: inTavern(sixtyTurns) },
};
