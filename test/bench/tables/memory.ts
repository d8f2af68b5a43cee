import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startChatStage } from '../../browser/support/chat-stage.js';
import { promptOf, type ToolCall } from '../../browser/support/model.js';
import { interleaved } from '../measure.js';
import { expectReply } from '../payloads.js';
import { inTavern, SAVING_MS } from '../programs/tavern.js';
import { duration, verdict, type Line, type Run, type Table } from '../table.js';

const GOAL_MS = 100;
const CASES = {
  first: 'The first message, sent as soon as the chat has opened in a new page',
  next: 'The next message',
  remembering: 'A message whose reply remembers something',
  swipe: 'A swipe of that reply',
};

/** Twelve words of a vocabulary of 8,000, or in every fifth memory 30 Chinese characters. */
function sampleMemory(index: number) {
  const pick = (place: number, count: number) =>
    Math.floor(Math.abs(Math.sin(index * 31 + place)) * 1e6) % count;
  const word = (place: number) => (pick(place, 8000) * 7919 + 50_000).toString(26).replace(/\d/g, 'e');
  const text =
    index % 5 === 4
      ? Array.from({ length: 30 }, (_, place) => String.fromCharCode(0x4e00 + pick(place, 2000))).join('')
      : `Ann keeps in the archives ${Array.from({ length: 12 }, (_, place) => word(place)).join(' ')}.`;
  const chat = '00000000-0000-0000-0000-000000000000/Seraphina - 2026-01-01@12h00m00s000ms';
  return { text, deeds: [{ id: String(index).padStart(26, '0'), chat }] };
}

async function withMemories(run: Run): Promise<Line[]> {
  const stage = await startChatStage(run);
  const { tab, page, model } = stage;
  await stage.provideAllowed('note', () => 'Noted.');
  let turnCount = 0;

  /** From a press until the model has the reply's last request. */
  async function timed(button: string, count: number, ...calls: ToolCall[]) {
    const reply = `Reply ${++turnCount}.`;
    let askedAt = 0;
    model.script(...calls, () => {
      askedAt = Date.now();
      return reply;
    });
    const pressedAt = await page.evaluate((button) => {
      const box = document.querySelector<HTMLTextAreaElement>('#send_textarea')!;
      box.value = button === '#send_but' ? 'What is in the archives?' : '';
      const now = Date.now();
      document.querySelector<HTMLElement>(button)!.click();
      return now;
    }, button);
    await tab.untilReply(reply);
    expectReply(promptOf(model.lastRequest).includes('- Ann keeps') === count > 0, model.prompt);
    await delay(SAVING_MS);
    return askedAt - pressedAt;
  }

  const trial = (count: number) => async () => {
    const book = Array.from({ length: count }, (_, index) => sampleMemory(index));
    writeFileSync(
      join(stage.tavern.userFolder, 'user/files/mcp-hub-memories.json'),
      JSON.stringify({ version: 1, characters: { 'default_Seraphina.png': book } }),
    );
    await stage.store({ global: { on: count > 0 ? ['extension:memory'] : [], off: [] } });
    await stage.newChat();
    await stage.script('/closechat');
    await delay(SAVING_MS * 2);
    await tab.load();
    await tab.untilState('connected');
    await stage.connect('native', false);
    await page.locator('#send_but').waitFor();
    await tab.selectCharacter();
    const call = {
      name: count > 0 ? 'memory' : 'note',
      args: { action: 'remember', text: 'The door is blue.' },
    };
    return {
      first: await timed('#send_but', count),
      next: await timed('#send_but', count),
      remembering: await timed('#send_but', count, call),
      swipe: await timed('.last_mes .swipe_right', count),
    };
  };
  const [without, withAll] = await interleaved(run, [trial(0), trial(5000)]);
  return Object.entries(CASES).map(([key, label]) => {
    const [before, after] = [without!, withAll!].map((sample) => sample[key as keyof typeof CASES]);
    const goal = verdict(`${GOAL_MS} ms more at most`, after! - before! <= GOAL_MS);
    return { cells: [label, duration(before!), duration(after!), goal] };
  });
}

export const memory: Table = {
  title: 'With 5,000 memories',
  method:
    'From a press until the model has the last request of the reply, in real SillyTavern in Chromium. Four in ' +
    'five memories have a word of the message in them, and the rest are in Chinese. One tool of the hub is on, ' +
    'and is called in place of memory while that is unticked.',
  columns: ['Case', 'Memory unticked', '5,000 memories', 'Goal'],
  rows: { message: inTavern(withMemories) },
};
