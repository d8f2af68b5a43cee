import type { Route } from 'playwright-core';
import t from 'tap';
import { exact } from '../../src/extension/sillytavern/inert.js';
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

const note = { type: 'object', properties: { text: { type: 'string' }, n: { type: 'number' } } };
const notes: unknown[] = [];
await provideAllowed('note', (args) => (notes.push(args), 'noted'), { schema: note });
const noted = async (line: string) => (await script(line), notes.pop());
const FILE = ` ${TRICKY} <USER> "a" n=5 | \\{x\\\\} {\u200b{ <\u200bb \u200b\u2063 data:image/png;base64,AAAA\r\n`;
await provideAllowed('read', () => ({ content: [{ type: 'text', text: FILE }] }));
await provideAllowed('empty', () => '');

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

for (const experimental_macro_engine of [false, true]) {
  const engine = experimental_macro_engine ? 'new macro engine' : 'old macro engine';

  await t.test(`${engine}: a tool gets the exact text of another`, async (t) => {
    await tab.inTavern((context, it) => void Object.assign(context.powerUserSettings, it), {
      experimental_macro_engine,
    });
    for (const line of [
      '/mcp-call read | /mcp-call tool=note text={{pipe}}',
      '/mcp-call read | /mcp-call note text={{pipe}}',
      '/mcp-call read | /mcp-call note {"text": "{{pipe}}"}',
      '/mcp-call read | /pass {{pipe}} | /mcp-call note text="{{pipe}}"',
      '/mcp-call note text={: /mcp-call read :}()',
      '/mcp-call read | /setvar key=file | /pass other | /mcp-call note text={{getvar::file}}',
      '/mcp-call read | /let key=file | /mcp-call tool=note text={{var::file}}',
      '/tools-invoke parameters={} read | /tools-invoke parameters={"text":"{{pipe}}"} note',
    ]) {
      t.strictSame(await noted(line), { text: FILE }, line);
    }
    const raw = await noted('/mcp-call raw=true read | /mcp-call note {"result": {{pipe}} }');
    t.strictSame(raw, { result: { content: [{ type: 'text', text: FILE }] } });
    t.strictSame(await noted('/mcp-call empty | /mcp-call note text={{pipe}}'), { text: '' });
    t.strictSame(await tab.inTavern(({ chatMetadata }) => Object.keys(chatMetadata.variables)), ['file']);
  });

  await t.test(`${engine}: text stays one value, and no argument vanishes`, async (t) => {
    const said = 'She said "go" n=5 <\u200bb, "n": 6\nand left.';
    await tab.inTavern(({ chat }, said) => void (chat.at(-1).mes = said), said);
    for (const [line, args] of [
      ['/mcp-call note text="{{lastMessage}}"', { text: said }],
      ['/mcp-call note text="Re:  \\"{{lastMessage}}\\"" n=1', { text: `Re:  "${said}"`, n: 1 }],
      ['/mcp-call note {"text": "C:\\\\{{lastMessage}}\\n", "n": 1}', { text: `C:\\${said}\n`, n: 1 }],
      ['/pass hello n=5 | /mcp-call note text={{pipe}}', { text: 'hello n=5' }],
      ['/pass "text=a n=5" | /mcp-call note {{pipe}}', { text: 'a', n: 5 }],
      ['/mcp-call text=a note n=4', { text: 'a', n: 4 }],
      ['/mcp-call tool=note text=a {"n": 4}', { text: 'a', n: 4 }],
      ['/mcp-call tool=note _id=7 my-key=b', { _id: '7', 'my-key': 'b' }],
      ['/pass hello | /mcp-call tool=note', {}],
      ['/pass hello | /mcp-call note', {}],
      ['/times 2 {: /mcp-call note text="round {{timesIndex}}" :}', { text: 'round 1' }],
    ] as const) {
      t.strictSame(await noted(line), args, line);
    }
    await t.rejects(script('/mcp-call text=a note text=b'), /“text” is given twice/);
    await t.rejects(script('/mcp-call note text=two words'), /key="two words"/);
    await t.rejects(script('/mcp-call note text={: /pass a :}'), /put \(\) after it/);
  });
}

await t.test('a whole server can be allowed', async (t) => {
  const first = script('/mcp-call demo__echo message=hi');
  await dialog.getByRole('button', { name: 'Allow all tools of demo' }).click();
  t.equal(await first, 'Echo: hi');
  t.match(await script('/mcp-call demo__get-sum a=1 b=2'), /is 3/);
});

await t.test('/mcp-resource lists and reads', async (t) => {
  const [{ uri }] = JSON.parse(await script('/mcp-resource'));
  const { contents } = JSON.parse(await script(`/mcp-resource raw=true ${uri}`));
  t.equal(exact(await script(`/mcp-resource ${uri}`)), contents[0].text);
  t.strictSame(await noted(`/mcp-resource ${uri} | /mcp-call note text={{pipe}}`), {
    text: contents[0].text,
  });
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
