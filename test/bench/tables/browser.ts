import { setTimeout as delay } from 'node:timers/promises';
import { startStage } from '../../browser/support/stage.js';
import type { Tab } from '../../browser/support/tab.js';
import { WebSocketClient } from '../clients/websocket.js';
import { elapsedMs, interleaved } from '../measure.js';
import { expectReply, sampleTool } from '../payloads.js';
import { makeHome } from '../programs/hub.js';
import { inTavern, SAVING_MS } from '../programs/tavern.js';
import { scoped } from '../scope.js';
import type { Line, Run, Table } from '../table.js';
import { GROWTH_COLUMNS, growthLines } from './growth-line.js';

/** With the search for the others. */
const MOST_OFFERED = 126;
const SETTINGS = { function_calling: true, max_context_unlocked: true, openai_max_context: 128_000 };

/** Looks on each frame, so that the time includes drawing. */
function untilPanelShows({ page }: Tab, text: string) {
  return page.waitForFunction(
    (text: string) => document.getElementById('mcp-hub')!.textContent.includes(text),
    text,
  );
}

async function inSillyTavern(run: Run): Promise<Line[]> {
  const { hub, tab, model } = await startStage(run, { hub: { home: makeHome(run, { modules: [] }) } });
  await tab.setCompletionSettings(SETTINGS);
  const search = tab.panel.getByLabel('Search tools');

  let turnCount = 0;
  async function promptBuild(count: number) {
    const reply = `Reply ${++turnCount}.`;
    let askedAt = 0;
    model.script(() => {
      askedAt = Date.now();
      return reply;
    });
    await delay(SAVING_MS);
    await tab.page.fill('#send_textarea', 'What is in the archives?');
    const sentAt = await tab.page.evaluate(() => {
      const now = Date.now();
      document.getElementById('send_but')!.click();
      return now;
    });
    await tab.untilReply(reply);
    expectReply(model.offeredTools.length === Math.min(count, MOST_OFFERED), model.offeredTools.length);
    return askedAt - sentAt;
  }

  // Each trial has tools of its own, so that nothing about them is cached.
  let nextIndex = 0;
  const trial = (count: number) => () =>
    scoped(run, async (scope) => {
      const tools = Array.from({ length: count }, () => sampleTool(nextIndex++));
      const provider = await WebSocketClient.connect(scope, { pid: hub.process.pid!, port: hub.port });
      await tab.openPanel();
      await untilPanelShows(tab, 'no tools yet');
      const showing = await elapsedMs(async () => {
        await Promise.all(tools.map((tool) => provider.request('register_tool', tool)));
        await untilPanelShows(tab, `${count}/${count}`);
      });
      const searching = await elapsedMs(async () => {
        await search.fill(tools.at(-1)!.name);
        await untilPanelShows(tab, '1/1');
      });
      await search.clear();
      await tab.showExtensions(false);
      const sample = { showing, searching, first: await promptBuild(count), next: await promptBuild(count) };
      await tab.clearToasts();
      return sample;
    });
  return growthLines(await interleaved(run, [trial(100), trial(1000)]), {
    showing: 'From registering the tools until the open panel lists them',
    searching: 'A search in the panel',
    first: 'From "Send" until the model has the prompt, first message',
    next: 'The same, next message',
  });
}

export const browser: Table = {
  title: 'In SillyTavern',
  method:
    'Elapsed time with 100 and with 1,000 tools, all switched on, in real SillyTavern in Chromium. The context ' +
    'is 128,000 tokens; a prompt carries at most 126 tools.',
  columns: GROWTH_COLUMNS,
  rows: { tools: inTavern(inSillyTavern) },
};
