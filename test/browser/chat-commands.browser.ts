import type { Route } from 'playwright-core';
import t from 'tap';
import { containing, fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';
import { EVERYTHING_SERVER } from './support/panel.js';

const mcpServers = { demo: EVERYTHING_SERVER };
const stage = await startChatStage(t, { hub: { config: { mcpServers } } });
const { tab, page, provider, provideAllowed, script, dialog } = stage;

const schema = { type: 'object', properties: { count: { type: 'number' }, name: { type: 'string' } } };
await provideAllowed('mirror', (args) => args, { schema, description: '<img src=x onerror="window.ran=1">' });
const TRICKY = '{{setvar::a::1}} \\{\\{setvar::b::1\\}\\} <img id="planted" src=x>';
await provideAllowed('tricky', () => TRICKY);
await provideAllowed('manual');
await eventually(async () => (await script('/mcp-tools')).includes('demo__echo'));
// Scripts are how those without function calling use tools.
await tab.setCompletionSettings({ function_calling: false });

await t.test('/mcp-call takes JSON, pairs, named arguments and a pipe', async (t) => {
  for (const line of [
    '/mcp-call mirror {"count": 2, "name": "a b"}',
    '/mcp-call mirror count=2 name="a b"',
    '/pass a b | /mcp-call tool=mirror count=2 name={{pipe}}',
    '/pass {"count": 2, "name": "a b"} | /mcp-call tool=mirror | /pass {{pipe}}',
  ]) {
    t.strictSame(JSON.parse(await script(line)), { count: 2, name: 'a b' }, line);
  }
  await t.rejects(script('/mcp-call nothing'), /no tool named “nothing”/);
});

await t.test('a whole server can be allowed', async (t) => {
  const first = script('/mcp-call demo__echo message=hi');
  await dialog.getByRole('button', { name: 'Allow all tools of demo' }).click();
  t.equal(await first, 'Echo: hi');
  t.match(await script('/mcp-call demo__get-sum a=1 b=2'), /is 3/);
});

await t.test('/mcp-resource lists and reads', async (t) => {
  const [{ uri }] = JSON.parse(await script('/mcp-resource'));
  const { contents } = JSON.parse(await script(`/mcp-resource raw=true ${uri}`));
  t.equal((await script(`/mcp-resource ${uri}`)).replaceAll('\u200b', ''), contents[0].text);
});

await t.test('raw=true pipes the exact result', async (t) => {
  t.equal(JSON.parse(await script('/mcp-call raw=true tricky')), TRICKY);
});

// The second is SillyTavern's own.
for (const command of ['/mcp-call', '/tools-invoke parameters={}']) {
  await t.test(`${command}: piped results and errors stay text`, async (t) => {
    await stage.newChat();
    await script(`${command} tricky | /send`);
    t.strictSame(await tab.inTavern(({ chatMetadata }) => chatMetadata.variables ?? {}), {});

    await page.fill('#send_textarea', `${command} manual`);
    await page.click('#send_but');
    const { executionId } = (await provider.next('execute_tool')).data;
    provider.send('tool_execution_failed', { executionId, error: TRICKY });
    await stage.toast('setvar').waitFor();
    t.equal(await page.locator('#planted').count(), 0);
  });

  await t.test(`${command}: opening another chat cancels the call and the script`, async (t) => {
    const ended = script(`${command} manual | /send`).catch(String);
    const { executionId } = (await provider.next('execute_tool')).data;
    await stage.newChat();
    provider.send('tool_execution_completed', { executionId, result: 'Too late' });
    t.match(await ended, /stopped/);
    t.notMatch(await page.locator('#chat').innerText(), 'Too late');
    t.equal((await provider.next('cancel_execution')).data.executionId, executionId);
  });

  await t.test(`${command}: a result that comes while another chat loads is dropped`, async (t) => {
    await stage.newChat();
    const other = await tab.inTavern(({ chatId }) => chatId);
    await stage.newChat();
    const ended = script(`${command} manual | /send`).catch(String);
    const { executionId } = (await provider.next('execute_tool')).data;
    const answerFirst = async (route: Route) => {
      provider.send('tool_execution_completed', { executionId, result: 'Too late' });
      await ended;
      await route.continue();
    };
    await page.route('**/api/chats/get', answerFirst, { times: 1 });
    await tab.inTavern((context, id) => context.openCharacterChat(id), other);
    t.match(await ended, /stopped/);
    t.notMatch(await page.locator('#chat').innerText(), 'Too late');
  });
}

await t.test("a script that runs during a reply's call is no part of that reply", async (t) => {
  await stage.newChat();
  await tab.setCompletionSettings({ function_calling: true });
  const turn = stage.converse('Go', { name: 'manual' });
  const { executionId } = (await provider.next('execute_tool')).data;
  t.notMatch(await script('/tools-invoke parameters={} tricky'), '{{');
  provider.send('tool_execution_completed', { executionId, result: TRICKY });
  await turn;
  t.same(stage.model.toolResults, [TRICKY]);
  await tab.setCompletionSettings({ function_calling: false });
});

await t.test(
  "SillyTavern's own commands keep a description as text, and the model gets it exact",
  async (t) => {
    await provideAllowed('described', undefined, { description: TRICKY, schema: { description: TRICKY } });
    await stage.newChat();
    await script('/tools-list return=pipe | /send');
    t.strictSame(await tab.inTavern(({ chatMetadata }) => chatMetadata.variables ?? {}), {});
    await page.locator('#send_textarea').pressSequentially('/tools-invoke parameters={} descr');
    await page.locator('.autoComplete .item', { hasText: 'described' }).waitFor();
    fits(
      t,
      await page.locator('.autoComplete .item', { hasText: 'described' }).innerText(),
      containing('img id='),
    );
    t.notOk(await page.evaluate('window.ran'));
    await page.fill('#send_textarea', '');

    await tab.setCompletionSettings({ function_calling: true });
    await stage.converse('Hello');
    const sent = stage.model.lastRequest.tools.find((tool: any) => tool.function.name === 'described');
    t.same([sent.function.description, sent.function.parameters.description], [TRICKY, TRICKY]);
    await tab.setCompletionSettings({ function_calling: false });
  },
);

await t.test('tool names complete, with their descriptions as text', async (t) => {
  await page.locator('#send_textarea').pressSequentially('/mcp-call mirr');
  fits(
    t,
    await page.locator('.autoComplete .item', { hasText: 'mirror' }).innerText(),
    containing('img src=x'),
  );
  t.notOk(await page.evaluate('window.ran'));
  await page.keyboard.press('Tab');
  await page.keyboard.type(' count=7 | /echo');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Enter');
  await stage.toast('{"count":7}').waitFor();
});

await t.test('resource addresses complete', async (t) => {
  const [{ uri }] = JSON.parse(await script('/mcp-resource'));
  await page.locator('#send_textarea').pressSequentially('/mcp-resource demo');
  const isListed = async () => {
    await page.keyboard.press('Control+Space');
    return page.locator('.autoComplete .item', { hasText: uri }).count();
  };
  await t.resolves(eventually(isListed));
});

await t.test('under Text Completion the commands ask, run and write into the chat', async (t) => {
  await stage.provide('roll', ({ sides }) => `You rolled ${sides}`);
  await page.evaluate(`void $('#main_api').val('textgenerationwebui').trigger('change')`);
  t.equal(await tab.inTavern(({ mainApi }) => mainApi), 'textgenerationwebui');
  await page.fill('#send_textarea', '/mcp-call roll sides=42 | /sys {{pipe}}');
  await page.keyboard.press('Escape');
  await page.keyboard.press('Enter');
  await dialog.getByRole('button', { name: 'Allow once' }).click();
  await page.locator('#chat .last_mes', { hasText: 'You rolled 42' }).waitFor();
  t.ok(JSON.parse(await script('/mcp-tools')).includes('roll'));
  const [{ uri }] = JSON.parse(await script('/mcp-resource'));
  t.ok(await script(`/mcp-resource ${uri}`));
});
