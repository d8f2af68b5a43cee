import { readFileSync } from 'node:fs';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { containing, fits } from '../support/fits.js';
import { temporaryFolder } from '../support/hub.js';
import { eventually } from '../support/wait.js';
import {
  EVERYTHING_SERVER,
  expand,
  openSection,
  openTool,
  press,
  shows,
  stopsShowing,
} from './support/panel.js';
import { startStage } from './support/stage.js';

const HTML = '<img src=x onerror="window.ran=true">';
const NONE_ALLOWED = 'Every tool asks before it runs. Those that you always allow are listed here.';

const { hub, tab, page, model } = await startStage(t, { hub: { home: temporaryFolder(t) } });
const { panel } = tab;
await tab.openPanel();
await press(panel, 'Turn on function calling');
const provider = await hub.member([]);
const caller = await hub.member([]);
const search = panel.getByLabel('Search tools');
const switchOf = (name: string) => panel.getByRole('checkbox', { name, exact: true });
const execution = (name: string) => panel.locator('.mcp-hub-execution', { hasText: name }).first();
const listed = () =>
  panel.locator('[data-tool]').evaluateAll((rows) => rows.map((row) => row.dataset.tool).join());

let turns = 0;
async function offeredTools() {
  model.script(`Reply ${++turns}.`);
  await tab.say('Hello.', `Reply ${turns}.`);
  await tab.clearToasts();
  await tab.openPanel();
  return model.offeredTools;
}

await t.test('tools show their token cost and schema, and can be searched', async (t) => {
  await shows(panel, '2 of 4 on');
  const dice = await openTool(panel, 'roll_dice');
  await shows(dice, /^\d+ tokens$/);
  await dice.getByText('Schema').click();
  fits(t, JSON.parse(await dice.locator('pre').innerText()), {
    properties: { notation: { type: 'string' } },
  });
  await search.fill('DICE');
  await eventually(async () => (await listed()) === 'roll_dice');
  await search.fill('nothing like it');
  await shows(panel, 'No tool matches.');
  await search.fill('');
});

await t.test('switches work for all chats, a character and a chat', async (t) => {
  const scope = panel.getByLabel('Switches apply to');
  // The sheet starts off.
  await switchOf('All tools of Tools folder').check();
  await switchOf('All tools of Tools folder').uncheck();
  await shows(panel, '0 of 4 on');
  await scope.selectOption({ label: 'Seraphina' });
  await switchOf('roll_dice').check();
  await shows(panel, 'Set here');
  t.same(await offeredTools(), ['roll_dice']);
  await scope.selectOption({ label: 'This chat' });
  await switchOf('current_time').check();
  t.same(await offeredTools(), ['current_time', 'roll_dice']);
  await press(panel, 'Reset');
  await shows(panel, '1 of 4 on');
  await scope.selectOption({ label: 'All chats' });
  await switchOf('All tools of Tools folder').check();
});

await t.test('a tool can be tried, by fields or as JSON, and its text stays text', async (t) => {
  const properties = {
    text: { type: 'string' },
    id: { type: 'integer', minimum: 1 },
    loud: { type: 'boolean' },
  };
  await provider.provide('probe', undefined, { description: HTML, schema: { type: 'object', properties } });
  const probe = await openTool(panel, 'probe');
  await shows(probe, HTML);
  await probe.getByLabel('text').fill('007');
  await probe.getByLabel('id', { exact: true }).fill('nine');
  await press(probe, 'Run');
  await shows(probe, 'id needs a number');
  await probe.getByLabel('id', { exact: true }).fill('9007199254740993');
  await probe.getByLabel('loud').selectOption('true');
  await press(probe, 'Run');
  const { text, data } = await provider.next('execute_tool');
  fits(t, text.replaceAll(' ', ''), containing('{"text":"007","id":9007199254740993,"loud":true}'));
  provider.send('tool_execution_completed', { executionId: data.executionId, result: `Got ${HTML}` });
  await shows(probe, `Got ${HTML}`);

  await probe.getByLabel('As JSON').check();
  await probe.getByLabel('Arguments').fill('{"id": 0}');
  await press(probe, 'Run');
  await probe.locator('.mcp-hub-error').waitFor();
  await t.resolves(shows(execution('probe'), /^Failed/), 'a refused call is listed too');
  t.equal(await page.evaluate('window.ran'), undefined);
});

await t.test("anyone's call shows with progress and arguments, and can be cancelled", async (t) => {
  const call = caller.call('probe', { text: 'slowly' });
  const { executionId } = (await provider.next('execute_tool')).data;
  provider.send('tool_execution_status', { executionId, message: 'Halfway', progress: 1, total: 2 });
  const row = execution('probe');
  await shows(row, 'Halfway');
  t.equal(await row.locator('progress').getAttribute('value'), '0.5');
  await shows(await expand(row.locator('details')), '"text": "slowly"');
  await press(row, 'Cancel');
  t.equal((await call).error.code, 'CANCELLED');
  await provider.next('cancel_execution');
  await shows(row, /^Cancelled · [\d.]+ m?s$/);
  t.match(await row.locator('time').innerText(), /^\d+:\d\d:\d\d/);
});

await t.test("another client's refused call shows at once", async (t) => {
  await caller.call('misspelt');
  await t.resolves(shows(execution('misspelt'), 'There is no tool named'));
});

await t.test('large integers keep their digits, for the model and in the panel', async (t) => {
  const result = '{"id":9007199254740993}';
  model.script({ name: 'probe', args: '{"id":9007199254740995}' }, 'Found.');
  await tab.startTurn('Look it up.');
  await page.getByText('Allow once', { exact: true }).click();
  const { executionId } = (await provider.next('execute_tool')).data;
  provider.socket.send(
    `{"type":"tool_execution_completed","data":{"executionId":"${executionId}","result":${result}}}`,
  );
  await tab.untilReply('Found.');
  t.equal(model.toolResults.at(-1), result);
  await tab.clearToasts();
  await tab.openPanel();
  const row = await expand(execution('probe').locator('details'));
  await shows(row, result);
  await shows(row, '9007199254740995');
});

await t.test('a long result is kept whole', async (t) => {
  const result = `${'word '.repeat(100_000)}THE END`;
  await provider.provide('long', () => result);
  await caller.call('long');
  await expand(execution('long').locator('details'));
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    press(panel, 'Download the whole text'),
  ]);
  t.ok(readFileSync(await download.path(), 'utf8') === result);
  await execution('long').locator('summary').click();
});

await t.test('approvals can be reviewed and withdrawn', async (t) => {
  model.script({ name: 'current_time' }, 'Told.');
  await tab.startTurn('What time is it?');
  await page.getByText('Always allow', { exact: true }).click();
  await tab.untilReply('Told.');
  await tab.openPanel();
  const approvals = await openSection(panel, 'Approvals');
  await press(approvals, 'Withdraw current_time');
  await shows(approvals, 'Every tool asks before it runs');

  model.script({ name: 'current_time' }, 'Not told.');
  await tab.startTurn('And now?');
  await t.resolves(page.getByText('Deny', { exact: true }).click());
  await tab.untilReply('Not told.');
  await tab.openPanel();
});

await t.test('a server is added with JSON and a code, then switched, restarted and removed', async (t) => {
  const servers = await openSection(panel, 'Servers');
  await servers.getByText('New server').click();
  await servers.getByLabel('Server JSON').fill('{\n  "a": {"command": "npx" "args": []}\n}');
  await press(servers, 'Add server');
  await shows(servers, 'a comma is missing');
  const selected = await servers
    .getByLabel('Server JSON')
    .evaluate((area: HTMLTextAreaElement) => area.value.slice(area.selectionStart));
  t.match(selected, /^"args"/, 'the place is selected');

  const mcpServers = { everything: EVERYTHING_SERVER, typo: { command: 'mcp-hub-no-such-program' } };
  await servers.getByLabel('Server JSON').fill(JSON.stringify({ mcpServers }));
  await press(servers, 'Add server');
  await servers.getByLabel('Confirmation code').fill('AAAA-AAAA');
  await press(servers, 'Confirm');
  await servers.locator('.mcp-hub-error').waitFor();
  const first = await hub.logged((record) => record.confirmationCode);
  await press(servers, 'Print a new code');
  await servers.locator('.mcp-hub-error').waitFor({ state: 'detached' });
  const { confirmationCode } = await hub.logged(
    (record) => record.confirmationCode && record.confirmationCode !== first.confirmationCode,
  );
  await eventually(async () => (await servers.getByLabel('Confirmation code').inputValue()) === '');
  await servers.getByLabel('Confirmation code').fill(confirmationCode);
  await press(servers, 'Confirm');

  const [everything, typo] = ['everything', 'typo'].map((name) =>
    servers.getByRole('group', { name, exact: true }),
  );
  await shows(servers, 'Added everything, typo.');
  await shows(everything!, /Ready · \d+ tools/);
  await t.resolves(shows(typo!, 'mcp-hub-no-such-program'), 'the cause is shown');
  const image = await openTool(panel, 'everything__get-tiny-image');
  await press(image, 'Run');
  await image.getByRole('img').waitFor();

  const watcher = await hub.member(['servers_changed']);
  await press(everything!, 'Restart');
  await watcher.next(({ data }) => data.servers?.[0].state === 'starting');
  await shows(everything!, /Ready/);
  await switchOf('everything').uncheck();
  await shows(everything!, /^Off$/);
  await panel.locator('[data-tool="everything__echo"]').waitFor({ state: 'detached' });
  page.once('dialog', (dialog) => void dialog.accept());
  await press(typo!, 'Remove');
  await typo!.waitFor({ state: 'detached' });
  await t.resolves(stopsShowing(servers, 'Added'));
  fits(t, (await watcher.request('list_servers')).data.servers, [{ name: 'everything', state: 'disabled' }]);
});

await t.test('a complaint about a taken name goes when that server does', async (t) => {
  await panel.getByLabel('Server JSON').fill(JSON.stringify({ everything: EVERYTHING_SERVER }));
  await press(panel, 'Add server');
  await shows(panel, 'already a server named');
  await caller.request('remove_server', { name: 'everything' });
  await t.resolves(stopsShowing(panel, 'already a server named'));
});

await t.test('it works by keyboard, and every control has a name', async (t) => {
  const header = panel.getByRole('button', { name: 'MCP Hub' });
  await header.focus();
  await page.keyboard.press('Enter');
  await search.waitFor({ state: 'hidden' });
  await page.keyboard.press('Space');
  await search.waitFor();
  await page.keyboard.press('Tab');
  t.ok(await panel.getByLabel('Hub address').evaluate((input) => input === document.activeElement));
  await openSection(panel, 'Hub settings');
  const tree = await panel.ariaSnapshot();
  t.match(tree, /- button "MCP Hub" \[expanded\]/);
  t.notMatch(tree, /- (button|textbox|searchbox|checkbox|combobox|spinbutton)(?! ")/);
});

await t.test('nothing is wider than a phone', async (t) => {
  await provider.provide('w'.repeat(128), undefined, { description: 'w'.repeat(500) });
  await openTool(panel, 'w'.repeat(128));
  await page.setViewportSize({ width: 360, height: 740 });
  const rightEdge = () =>
    panel.locator('*').evaluateAll((all) => Math.max(...all.map((one) => one.getBoundingClientRect().right)));
  await t.resolves(eventually(async () => (await rightEdge()) <= 360));
  await page.setViewportSize({ width: 1280, height: 900 });
});

await t.test('1,000 tools and a flood of calls make few rows, and leave typing alone', async (t) => {
  for (let n = 0; n < 1000; n++) provider.send('register_tool', { name: `bulk_${n}`, schema: {} });
  await provider.provide('echo', (args) => args);
  await shows(panel, /1007 of 1008 on/);
  t.ok((await panel.locator('[data-tool]').count()) <= 100);

  await search.focus();
  for (let n = 0; n < 5000; n++)
    caller.send('execute_tool', { executionId: `${n}`, name: 'echo', args: { n } });
  await page.keyboard.type('bulk_999');
  await eventually(async () => (await listed()) === 'bulk_999');
  await caller.call('long');
  await shows(panel.locator('.mcp-hub-execution').first(), /^long$/);
  t.equal(await panel.locator('.mcp-hub-execution').count(), 50);
  provider.socket.close();
});

for (const language of ['es-es', 'zh-cn', 'zh-tw']) {
  await t.test(`the panel speaks ${language}`, async (t) => {
    const texts = JSON.parse(readFileSync(packagePath(`src/extension/i18n/${language}.json`), 'utf8'));
    await page.evaluate((value) => localStorage.setItem('language', value), language);
    await tab.load();
    await tab.openPanel();
    await t.resolves(panel.getByLabel(texts['Hub address']).waitFor());
    await t.resolves(shows(panel, texts['{on} of {count} on'].replace('{on}', '3').replace('{count}', '4')));
    await t.resolves(shows(await openSection(panel, texts.Approvals), texts[NONE_ALLOWED]));
    await t.resolves(shows(execution('long'), texts.Done), 'with the calls from before the reload');
  });
}

t.same(tab.errors, []);
