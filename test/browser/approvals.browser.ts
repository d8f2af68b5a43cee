import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';
import { openSection, press, shows } from './support/panel.js';
import type { Tab } from './support/tab.js';

const stage = await startChatStage(t);
const { tab, page, hub, tavern, browser } = stage;
const file = join(tavern.userFolder, 'user/files/mcp-hub-approvals.json');
const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const namesInFile = (): string[] => readJson(file).approvals.map(({ name }: any) => name);
const saveSettings = (tab: Tab) => tab.page.evaluate(`import('/script.js').then((it) => it.saveSettings())`);

/** Runs a tool, and tells whether that took an answer. */
async function asks(tab: Tab, name: string, answer = 'Allow once'): Promise<boolean> {
  let hasEnded = false;
  const run = tab.script(`/mcp-call ${name}`).finally(() => (hasEnded = true));
  const dialog = tab.page.locator('dialog[open] .mcp-hub-approval');
  await eventually(async () => hasEnded || dialog.isVisible());
  const wasAsked = !hasEnded;
  if (wasAsked) await press(dialog, answer);
  await run;
  return wasAsked;
}

// Nothing but SillyTavern's server is shared with it, as with a phone.
await stage.provideAllowed('old', () => 'ran');
for (const name of ['one', 'two', 'three']) await stage.provide(name, () => 'ran');
const other = await browser.open(tavern.url);
await other.useToken(hub);
await other.untilState('connected');

await t.test('approvals count in every browser', async (t) => {
  t.notOk(await asks(other, 'old'));
  for (const name of ['one', 'two', 'three']) t.ok(await asks(tab, name, 'Always allow'));
  t.notOk(await asks(tab, 'old'));
  t.notOk(await asks(other, 'one'), 'a new one counts in another browser at once');
});

await t.test('a stale page neither uses a withdrawn approval nor writes it back', async (t) => {
  await tab.openPanel();
  await press(await openSection(tab.panel, 'Approvals'), 'Withdraw old');
  await eventually(() => namesInFile().includes('three') && !namesInFile().includes('old'));
  await saveSettings(other);
  t.ok(await asks(other, 'old'));
  await tab.load();
  await tab.untilState('connected');
  t.ok(await asks(tab, 'old'));
  t.notOk(await asks(tab, 'one'));
});

await t.test('a withdrawal that cannot be saved says so, and stays listed', async (t) => {
  await tab.openPanel();
  const section = await openSection(tab.panel, 'Approvals');
  await page.route('**/api/files/upload', (route) => route.fulfill({ status: 500 }), { times: 1 });
  await press(section, 'Withdraw one');
  await stage.toast('could not be saved').waitFor();
  await t.resolves(shows(section, /^one$/));
  await tab.clearToasts();
});

await t.test('quick withdrawals all count, and unknown fields stay', async (t) => {
  writeFileSync(file, JSON.stringify({ ...readJson(file), later: '龍' }));
  await tab.panel
    .getByRole('button', { name: /^Withdraw (one|two)$/ })
    .evaluateAll((buttons: HTMLElement[]) => buttons.forEach((button) => button.click()));
  await eventually(() => readJson(file).approvals.length === 1);
  fits(t, readJson(file), { version: 1, later: '龍', approvals: [{ name: 'three' }] });
});

await t.test('a tool asks while the approvals cannot be read', async (t) => {
  await page.route('**/mcp-hub-approvals.json', (route) => route.fulfill({ status: 500 }));
  t.ok(await asks(tab, 'three'));
  await page.unroute('**/mcp-hub-approvals.json');
  t.notOk(await asks(tab, 'three'));
});

await t.test('with the file deleted, nothing comes back from a stale page', async (t) => {
  rmSync(file);
  await saveSettings(other);
  t.ok(await asks(other, 'one'));
  t.ok(await asks(tab, 'three'));
  t.notMatch(readFileSync(join(tavern.userFolder, 'settings.json'), 'utf8'), /"revision"/);
});

await t.test('a damaged file allows nothing, and the next approval mends it', async (t) => {
  writeFileSync(file, '{"approvals": [');
  t.ok(await asks(tab, 'three', 'Always allow'));
  t.notOk(await asks(tab, 'three'));
  t.equal(readFileSync(`${file}.damaged`, 'utf8'), '{"approvals": [');
  t.same([...tab.errors, ...other.errors], []);
});
