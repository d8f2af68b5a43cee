import t from 'tap';
import { fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';

const stage = await startChatStage(t);
const { tab, page, model, provider, provideAllowed, converse, toast, untilTurnEnds } = stage;
const messages = (): Promise<string[]> => tab.inTavern(({ chat }) => chat.map(({ mes }: any) => mes));
const openChat = (id: string) => tab.inTavern((context, id) => context.openCharacterChat(id), id);
const chatId = (): Promise<string> => tab.inTavern(({ chatId }) => chatId);

let quickRuns = 0;
await provideAllowed('slow');
await provideAllowed('quick', () => `quick ${++quickRuns}`);
t.beforeEach(async () => {
  quickRuns = 0;
  await stage.newChat();
});

async function startSlowCall() {
  model.script([{ name: 'slow' }, { name: 'quick' }]);
  await tab.startTurn('Take your time');
  return (await provider.next('execute_tool')).data.executionId;
}

async function stopAndGoOn(t: any, replies: string[] = []) {
  const executionId = await startSlowCall();
  provider.send('tool_execution_status', { executionId, message: 'Digging', progress: 2, total: 5 });
  await toast('Running slow… 2/5 Digging').waitFor();
  await page.click('#mes_stop');
  t.equal((await provider.next('cancel_execution')).data.executionId, executionId);
  await untilTurnEnds();
  t.equal(await toast('Running slow').count(), 0);
  t.equal(model.requests.length, 1);
  t.equal(quickRuns, 0);
  await converse('Go on', { name: 'quick' }, ...replies);
  fits(t, model.toolResults, [/stopped/, /stopped/, 'quick 1']);
}

for (const stream_openai of [false, true]) {
  await t.test(`Stop ends the turn, and the next is normal (streamed: ${stream_openai})`, async (t) => {
    await tab.setCompletionSettings({ stream_openai });
    await stopAndGoOn(t);
  });

  for (const moment of ['a call', 'the request after a call']) {
    await t.test(
      `changing chat during ${moment} writes nothing there (streamed: ${stream_openai})`,
      async (t) => {
        await tab.setCompletionSettings({ stream_openai });
        // SillyTavern saves a streamed reply a moment after it looks idle, and leaving sooner loses it.
        const saved = page.waitForResponse(
          (response) =>
            response.url().endsWith('/chats/save') && response.request().postData()!.includes('Closing'),
        );
        await converse('The other chat');
        await saved;
        const [other, before] = [await chatId(), await messages()];
        await stage.newChat();
        const first = await chatId();
        let release = (_reply: string) => {};
        if (moment === 'a call') await startSlowCall();
        else {
          model.script({ name: 'quick' }, () => new Promise((resolve) => (release = resolve)));
          await tab.startTurn('Take your time');
          await eventually(() => model.requests.length === 2);
        }
        const requests = model.requests.length;
        await openChat(other);
        release('Too late');
        if (moment === 'a call') await provider.next('cancel_execution');
        await untilTurnEnds();
        t.strictSame(await messages(), before);
        await openChat(first);
        t.equal((await messages())[1], 'Take your time');
        await openChat(other);
        t.strictSame(await messages(), before, 'nor into its file');
        t.equal(model.requests.length, requests);
        await converse('Normal again', { name: 'quick' });
        fits(t, model.toolResults, [/^quick/]);
      },
    );
  }
}

await t.test('Stop between a round and the next request', async (t) => {
  await tab.inTavern(({ eventSource, eventTypes, stopGeneration }) =>
    eventSource.once(eventTypes.TOOL_CALLS_RENDERED, stopGeneration),
  );
  model.script({ name: 'quick' });
  await tab.startTurn('Go');
  await page.getByText('Tool calls: quick').waitFor();
  await eventually(async () => (await page.locator('#send_but').isVisible()) && untilTurnEnds());
  t.equal(model.requests.length, 1);
});

await t.test('Stop while the calls stream in runs none', async (t) => {
  await tab.setCompletionSettings({ stream_openai: true });
  await tab.inTavern(({ eventSource, eventTypes, stopGeneration }) =>
    eventSource.once(eventTypes.STREAM_TOKEN_RECEIVED, stopGeneration),
  );
  model.script({ name: 'quick' });
  await tab.startTurn('Go');
  await eventually(() => model.requests.length);
  await untilTurnEnds();
  t.equal(quickRuns, 0);
  t.equal(model.requests.length, 1);
  t.equal((await messages()).at(-1), 'Go');
});

await t.test('a second tab neither runs nor records the call', async (t) => {
  const second = await tab.duplicate();
  await second.untilState('connected');
  const before = await second.inTavern(({ chat }) => chat.length);
  await converse('Once', { name: 'quick' });
  t.equal(quickRuns, 1);
  t.equal(await second.inTavern(({ chat }) => chat.length), before);
  t.equal(await second.page.locator('.mcp-hub-approval').count(), 0);
  await second.page.close();
});

await t.test('in a group, Stop also keeps the next member from speaking', async (t) => {
  await stage.openGroup('Bram');
  await stopAndGoOn(t, ['First done']);
});
