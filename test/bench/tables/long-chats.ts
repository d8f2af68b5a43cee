import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { placeAfter } from '../../../src/extension/reply/record.js';
import { diff } from '../../../src/extension/story/patch.js';
import { startChatStage } from '../../browser/support/chat-stage.js';
import { Tab } from '../../browser/support/tab.js';
import { interleaved } from '../measure.js';
import { expectReply } from '../payloads.js';
import {
  chooseLoop,
  contextOf,
  inTavern,
  LOOK_UP,
  provideLookUp,
  SAVING_MS,
  storyOf,
  type ChatStage,
} from '../programs/tavern.js';
import { duration, times, verdict, type Line, type Run, type Table } from '../table.js';

/** A chat of Seraphina's, in which each reply has three calls and changes a state and a pin if `hasCalls`. */
function writeChat({ tavern }: ChatStage, name: string, replies: number, hasCalls: boolean) {
  const standing = (turn: number) => ({ state: { turn }, pin: `It is day ${turn}.` });
  const turns = Array.from({ length: replies }, (_, turn) => {
    const calls = [1, 2, 3].map((call) => ({
      id: `call_${turn}_${call}`,
      name: LOOK_UP.name,
      args: '{"query":"the mill"}',
      status: 'done',
      result: LOOK_UP.result,
    }));
    const patch = diff(standing(turn - 1), standing(turn));
    const mcpHubChanges = [{ version: 1, order: turn + 1, tool: LOOK_UP.name, patch }];
    const extra = hasCalls
      ? { mcpHubChanges, mcpHub: { version: 1, rounds: [{ ...placeAfter(''), calls }] } }
      : {};
    const mes = storyOf(turn);
    return [
      { name: 'User', is_user: true, mes: `Question ${turn}?`, extra: {} },
      { name: 'Seraphina', is_user: false, mes, extra, swipe_id: 0, swipes: [mes], swipe_info: [{ extra }] },
    ];
  });
  const lines = [{ chat_metadata: {} }, ...turns.flat()].map((line) => JSON.stringify(line));
  writeFileSync(join(tavern.userFolder, `chats/default_Seraphina/${name}.jsonl`), lines.join('\n'));
}

/** Until the next frame is drawn. */
const open = (tab: Tab, name: string): Promise<number> =>
  tab.inTavern(async (context, name) => {
    const start = performance.now();
    await context.openCharacterChat(name);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - start;
  }, name);

async function startStage(run: Run) {
  const stage = await startChatStage(run);
  await provideLookUp(stage);
  await stage.tab.setCompletionSettings({ ...contextOf(32_000), stream_openai: true });
  return stage;
}

async function betweenRounds(run: Run): Promise<Line[]> {
  const stage = await startStage(run);
  const { tab, model } = stage;
  const trial = (loop: 'hub' | 'SillyTavern', messages: number) => async () => {
    await chooseLoop(stage, loop);
    await stage.newChat();
    writeChat(stage, `Long ${messages}`, messages / 2, false);
    await open(tab, `Long ${messages}`);
    const times: number[] = [];
    const timed = (reply: any) => () => (times.push(performance.now()), reply);
    await stage.converse(
      'Look it up.',
      timed({ name: LOOK_UP.name }),
      timed({ name: LOOK_UP.name }),
      timed({ name: LOOK_UP.name }),
    );
    expectReply(model.toolResults.at(-1) === LOOK_UP.result, model.toolResults);
    await delay(SAVING_MS);
    return { first: times[1]! - times[0]!, second: times[2]! - times[1]! };
  };
  const lines: Line[] = [];
  for (const messages of [200, 2000]) {
    const [hub, own] = await interleaved(run, [trial('hub', messages), trial('SillyTavern', messages)]);
    for (const round of ['first', 'second'] as const) {
      const ratio = own![round] / hub![round];
      const label = `From the ${round} call to the next request, ${messages.toLocaleString('en')} messages`;
      const goal = messages === 200 ? verdict('4x', ratio >= 4) : '';
      lines.push({ cells: [label, duration(hub![round]), duration(own![round]), times(ratio), goal] });
    }
  }
  return lines;
}

async function twoThousandReplies(run: Run): Promise<Line[]> {
  const stage = await startStage(run);
  const { model } = stage;
  // Both in new tabs, since one that has been used for other things opens a chat more slowly.
  async function newTab(hasExtension: boolean) {
    const page = await stage.page.context().newPage();
    const nothing = { contentType: 'text/javascript', body: '' };
    if (!hasExtension) await page.route('**/bin/extension/main.js', (route) => route.fulfill(nothing));
    const tab = await new Tab(page).load(stage.tavern.url);
    // A route slows every request of its page.
    await page.unrouteAll();
    if (hasExtension) await tab.untilState('connected');
    await tab.selectCharacter();
    await tab.setCompletionSettings({ ...contextOf(32_000), stream_openai: true, function_calling: true });
    return tab;
  }
  const [full, bare] = [await newTab(true), await newTab(false)];

  const trial = (tab: Tab, name: string) => async () => {
    await tab.page.bringToFront();
    await tab.script('/newchat');
    writeChat(stage, name, 2000, true);
    // SillyTavern counts the new chat's prompt in the background.
    await delay(2 * SAVING_MS);
    const opening = await open(tab, name);
    await delay(SAVING_MS);
    model.script('Done.');
    const sending = await tab.inTavern(async ({ generate }) => {
      document.querySelector<HTMLTextAreaElement>('#send_textarea')!.value = 'And then?';
      const start = performance.now();
      await generate('normal');
      return performance.now() - start;
    });
    expectReply(model.toolResults.length > 0 === (tab === full), model.toolResults);
    expectReply(model.prompt.includes('It is day 1999.') === (tab === full), 'the pin');
    await delay(SAVING_MS);
    return { opening, sending };
  };
  const [hub, without] = await interleaved(run, [trial(full, 'With'), trial(bare, 'Without')]);
  const line = (label: string, key: 'opening' | 'sending') => {
    const ratio = without![key] / hub![key];
    const goal = verdict('A tenth longer at most', ratio >= 1 / 1.1);
    return { cells: [label, duration(hub![key]), duration(without![key]), times(ratio), goal] };
  };
  return [
    line('Opening a chat of 2,000 replies with calls', 'opening'),
    line('Sending in it, until the reply is saved', 'sending'),
  ];
}

export const longChats: Table = {
  title: 'Long chats',
  method:
    'Elapsed time in real SillyTavern in Chromium, streamed, at a context of 32,000 that the chat fills or nearly ' +
    "so. Between rounds, the baseline is SillyTavern's own loop with a tool that runs in the page; ours goes " +
    'through the hub. For the 2,000 replies it is the same chat without the extension.',
  columns: ['Case', 'mcp-hub', 'Baseline', 'Faster by', 'Goal'],
  rows: { rounds: inTavern(betweenRounds), replies: inTavern(twoThousandReplies) },
};
