import t from 'tap';
import { containing, fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';

const stage = await startChatStage(t);
const { tab, page, model, provideAllowed, converse, wasAsked, toast } = stage;
const variables = () => tab.inTavern(({ chatMetadata }) => chatMetadata.variables ?? {});
const imagesSent = () =>
  model.lastRequest.messages
    .flatMap(({ content }: any) => content ?? [])
    .flatMap((part: any) => part.image_url?.url ?? []);

let result: unknown;
await provideAllowed('get', () => result);
t.beforeEach(() => stage.newChat());

for (const stream_openai of [false, true]) {
  await t.test(`huge results are cut, and the question stays (streamed: ${stream_openai})`, async (t) => {
    await tab.setCompletionSettings({ stream_openai });
    result = (stream_openai ? '龍が火を噴いた🐉 ' : 'One more line of a long book. ').repeat(50_000);
    await converse('Read it', [{ name: 'get' }, { name: 'get' }], { name: 'get' });
    t.ok(wasAsked('Read it'));
    t.equal(model.toolResults.length, 3);
    for (const text of model.toolResults) t.match(text, /^.{100,}\n\[Cut here/);
    t.strictSame(model.offeredTools, ['get']);
    fits(t, await toast('was cut').innerText(), containing('get'));
  });
}

await t.test('after a cut result, the next turn still has the history', async (t) => {
  await converse('Read it', { name: 'get' });
  await converse('And then?');
  t.ok(wasAsked('Read it') && wasAsked('And then?'));
});

await t.test('a result is cut even if its tool goes away in the same round', async (t) => {
  await provideAllowed('fleeting', () => 'One more line of a long book. '.repeat(50_000));
  await provideAllowed('leave');
  const turn = converse('Read it', [{ name: 'fleeting' }, { name: 'leave' }]);
  const { data } = await stage.provider.next(
    ({ type, data }) => type === 'execute_tool' && data.name === 'leave',
  );
  await stage.provider.request('unregister_tool', { name: 'fleeting' });
  await eventually(async () => !(await stage.script('/mcp-tools')).includes('fleeting'));
  stage.provider.send('tool_execution_failed', { executionId: data.executionId, error: 'Gone.' });
  await turn;
  await stage.provider.request('unregister_tool', { name: 'leave' });
  await converse('And then?');
  t.ok(wasAsked('Read it'));
});

await t.test('a result that fits stays whole', async (t) => {
  result = 'word '.repeat(1500);
  await converse('Read it', { name: 'get' });
  t.strictSame(model.toolResults, [result]);
});

await t.test('macros and HTML stay text, in later turns too', async (t) => {
  result = '{{setvar::a::1}} {{{setvar::b::1}}} <img id="planted" src=x></code></pre>';
  await converse('Go', [{ name: 'get', args: { text: '{{setvar::c::1}}' } }, { name: '{{setvar::d::1}}' }]);
  await converse('Again');
  t.equal(model.toolResults[0], result);
  t.strictSame(await variables(), {});
  t.equal(await page.locator('#planted').count(), 0);
});

await t.test('measuring the free context undoes what its macros did', async (t) => {
  await stage.script('/inject id=counter position=chat depth=0 count \\{\\{incvar::builds\\}\\}');
  await tab.inTavern(({ variables, eventSource, eventTypes }) => {
    const page = globalThis as any;
    const intercept = page.mcpHubIntercept;
    page.mcpHubIntercept = async (...args: unknown[]) => {
      page.mcpHubIntercept = intercept;
      page.builds = [variables.local.get('builds')];
      const note = () => page.builds.push(variables.local.get('builds'));
      eventSource.once(eventTypes.GENERATE_AFTER_DATA, note);
      await intercept(...args);
      note();
    };
  });
  await converse('Count');
  const [before, inTrial, after] = await page.evaluate<unknown[]>('builds');
  t.ok(Number(inTrial) > Number(before));
  t.equal(after, before);
});

await t.test('images show in the chat and reach the model as images', async (t) => {
  const url = await page.evaluate(() => document.createElement('canvas').toDataURL());
  const data = url.split(',')[1]!;
  result = {
    content: [
      { type: 'image', mimeType: 'image/png', data },
      { type: 'image', mimeType: 'image/png', data: 'bm90IGFuIGltYWdl' },
      { type: 'audio', mimeType: 'audio/wav', data: 'UklGRiQAAABXQVZF' },
    ],
  };
  await tab.setCompletionSettings({ media_inlining: true });
  await converse('Draw', { name: 'get' });
  t.strictSame(imagesSent(), [url]);
  fits(t, model.toolResults, [/Image 2 could not be read[^]*\[Image 1[^]*not shown: audio\/wav/]);
  t.notOk(model.toolResults[0]!.includes(data));
  await page.locator('#chat img.mes_img[src*="mcp-hub"]').waitFor();

  await tab.setCompletionSettings({ media_inlining: false });
  await converse('Draw again', { name: 'get' });
  t.strictSame(imagesSent(), []);
  t.equal(model.lastRequest.messages.at(-1).role, 'tool');
  t.strictSame(tab.errors, []);
});
