// What the model reads of results, and what the user sees of them.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { fits } from '../support/fits.js';
import { startChatStage } from './support/chat-stage.js';
import { shows } from './support/panel.js';

const stage = await startChatStage(t);
const { tab, page, model, provideAllowed, converse, wasAsked, store } = stage;
const card = page.locator('.last_mes .mcp-hub-call');
const imagesSent = () =>
  model.lastRequest.messages
    .flatMap(({ content }: any) => content ?? [])
    .flatMap((part: any) => part.image_url?.url ?? []);
const post = (route: string) =>
  tab.inTavern(
    async ({ getRequestHeaders }, route) =>
      (await fetch(route, { method: 'POST', headers: getRequestHeaders() })).json(),
    route,
  );

let result: unknown;
await provideAllowed('get', () => result);
t.beforeEach(() => stage.newChat());

await t.test('a huge result is paged, and the question stays', async (t) => {
  result = '龍が火を噴いた🐉 '.repeat(50_000);
  await converse('Read it', [{ name: 'get' }, { name: 'get' }], { name: 'read_more' });
  t.ok(wasAsked('Read it'));
  t.strictSame(model.offeredTools, ['get', 'read_more']);
  t.match(model.toolResults.at(-1), /^.{100,}\n\[Cut at \d+ of 500000 characters/);
  const countRequest = (messages: unknown) =>
    tab.inTavern(
      ({ getTokenCountAsync }, all) =>
        getTokenCountAsync(JSON.stringify(all.map(({ content }: any) => content))),
      messages,
    );
  const { openai_max_context: context, openai_max_tokens: answer } = await tab.inTavern(
    (it) => it.chatCompletionSettings,
  );
  for (const { messages } of model.requests) t.ok((await countRequest(messages)) <= context - answer);
  t.ok((await tab.inTavern(({ chat }) => JSON.stringify(chat.at(-1).extra).length)) < 10_000);
  await converse('And then?');
  t.ok(wasAsked('Read it') && wasAsked('And then?'));
});

await t.test('a result that fits stays whole', async (t) => {
  result = 'word '.repeat(1500);
  await converse('Read it', { name: 'get' });
  t.strictSame(model.toolResults, [result]);
});

await t.test('macros and HTML stay text, in later turns too', async (t) => {
  result = '{{setvar::a::1}} {{{setvar::b::1}}} <img id="planted" src=x></code></pre>';
  await converse('Go', [{ name: 'get', args: { text: '{{setvar::c::1}}' } }, { name: '{{setvar::d::1}}' }]);
  await card.first().locator('summary').click();
  await card.locator('pre', { hasText: '<img id="planted"' }).waitFor();
  await converse('Again');
  t.equal(model.toolResults[0], result);
  t.strictSame(await tab.inTavern(({ chatMetadata }) => chatMetadata.variables ?? {}), {});
  t.equal(await page.locator('#planted').count(), 0);
});

await t.test('images and sounds show on a closed card, and survive Clean-Up on any swipe', async (t) => {
  const data = (await page.evaluate(() => document.createElement('canvas').toDataURL())).split(',')[1]!;
  result = {
    content: [
      { type: 'image', mimeType: 'image/png', data },
      { type: 'image', mimeType: 'image/png', data: 'bm90IGFuIGltYWdl' },
      { type: 'audio', mimeType: 'audio/wav', data: 'UklGRiQAAABXQVZF' },
    ],
  };
  await tab.setCompletionSettings({ media_inlining: true });
  await converse('Draw', { name: 'get' });
  fits(t, imagesSent(), [/^data:image\/jpeg;base64,/]);
  fits(t, model.toolResults, [/Image 2 could not be read[^]*\[Image 1[^]*\[Audio 3/]);
  t.notOk(model.toolResults[0]!.includes(data));
  await card.locator('img').waitFor();
  const urls = await card.locator('img, audio').evaluateAll((all) => all.map((one: any) => one.src));
  t.strictSame(await Promise.all(urls.map(async (url) => (await fetch(url)).headers.get('content-type'))), [
    'image/png',
    'audio/wav',
  ]);

  await tab.setCompletionSettings({ media_inlining: false });
  await stage.untilTurnEnds();
  model.script({ name: 'get' }, 'Another swipe.');
  await page.click('.last_mes .swipe_right');
  await tab.untilReply('Another swipe.');
  t.strictSame(imagesSent(), []);
  const offered = JSON.stringify((await post('/api/data-maid/report')).report);
  t.strictSame(
    urls.filter((url) => offered.includes(url.split('/').at(-1))),
    [],
  );
});

await t.test("a tool's cards can be hidden, and the panel tells what a request spent", async (t) => {
  result = 'A secret roll';
  await converse('Roll', { name: 'get' });
  await card.getByText('A secret roll').waitFor();
  await converse('And then?');
  await tab.openPanel();
  await shows(tab.panel, /spent [1-9]\d+ tokens on definitions.* [1-9]\d* on old calls/);
  await tab.panel.locator('[data-tool=get] summary').click();
  await tab.panel.getByLabel('Hide its calls in the chat').check();
  await page.locator('.mcp-hub-call').waitFor({ state: 'detached' });
  await converse('Roll again', { name: 'get' });
  t.equal(model.toolResults.at(-1), result);
  t.equal(await page.locator('.mcp-hub-call').count(), 0);
  await store({ preferences: {} });
});

await t.test('a chat with the tool records of 0.1.0 goes on, and its old calls expire too', async (t) => {
  const file = join(stage.tavern.userFolder, 'chats/default_Seraphina/Old.jsonl');
  cpSync(packagePath('test/browser/stored-by-0.1.0/chat-with-calls.jsonl'), file);
  await tab.inTavern((context) => context.openCharacterChat('Old'));
  await converse('Fifth');
  t.strictSame(model.toolResults, ['You rolled 3', 'You rolled 4']);
  await stage.connect('text', false);
  await converse('Sixth');
  t.match(model.prompt, /Fourth[^]*<tool_call>.*"sides"[^]*You rolled 4[^]*Closing 4/);
  await store({ preferences: { repliesKept: 1 } });
  await converse('Seventh');
  t.strictSame(model.toolResults, []);
  t.equal(await page.locator('#chat .toolCall').count(), 4);
  t.strictSame(tab.errors, []);
});
