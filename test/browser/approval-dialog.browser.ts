import t from 'tap';
import { temporaryFolder } from '../support/hub.js';
import { MockProgram } from '../support/servers/programs.js';
import { openSection, press, shows } from './support/panel.js';
import { startStage } from './support/stage.js';

const tools = [{ name: 'read_graph', inputSchema: { type: 'object' } }];
const mcpServers = Object.fromEntries(
  ['知识', '记忆'].map((name) => [name, new MockProgram(t, { tools }).entry()]),
);
const { hub, tab, page } = await startStage(t, { hub: { home: temporaryFolder(t), config: { mcpServers } } });
const { panel } = tab;
const dialog = page.locator('dialog[open]:not([closing]) .mcp-hub-approval');
const messageBox = page.locator('#send_textarea');

/** Resolves once the dialog is open, to the call's ending. */
async function ask(command: string) {
  const ending = tab.script(`/mcp-call ${command}`).catch((error: Error) => error.message);
  await dialog.waitFor();
  return { ending };
}

await t.test('typing goes on into the message, and only a chosen button answers', async (t) => {
  await messageBox.click();
  await page.keyboard.type('I draw it');
  await page.keyboard.press('ArrowLeft');
  await page.keyboard.press('ArrowLeft');
  const { ending } = await ask('roll_dice notation=1d1+41');
  await page.keyboard.type('my swordd');
  await page.keyboard.press('Backspace');
  await page.keyboard.press('Enter');
  await page.keyboard.insertText(' 剑 and swing ');
  t.ok(await dialog.isVisible());
  t.equal(await messageBox.inputValue(), 'I draw my sword 剑 and swing it');

  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  t.match(await ending, /42/, 'Tab and Enter allow it once');
  await page.keyboard.type('at ');
  t.equal(await messageBox.inputValue(), 'I draw my sword 剑 and swing at it');
  await messageBox.fill('');
});

await t.test('a message that is begun while it is open is kept too', async (t) => {
  const { ending } = await ask('current_time');
  await page.keyboard.type(' Wait ');
  t.equal(await messageBox.inputValue(), ' Wait ');
  await press(dialog, 'Deny');
  await ending;
  await messageBox.fill('');
});

await t.test('outside a text field, Space and Enter answer nothing either', async (t) => {
  await messageBox.blur();
  const { ending } = await ask('roll_dice notation=1d1+41');
  for (const key of ['Space', 'Enter', 'Tab', 'Space']) {
    t.ok(await dialog.isVisible(), `before ${key}`);
    await page.keyboard.press(key);
  }
  t.match(await ending, /42/);
});

await t.test('tools of servers with Chinese names go by their own names', async (t) => {
  await tab.clearToasts();
  await tab.openPanel();
  await shows(panel, '4 of 6 on');
  const listed = (await (await hub.member([])).request('list_tools')).data.tools;
  const { name } = listed.find(({ source }: any) => source === 'server:记忆');
  const { ending } = await ask(name);
  t.equal(await dialog.getByRole('heading').innerText(), 'Allow read_graph (记忆) to run?');
  await press(dialog, 'Always allow');
  await ending;
  await tab.openPanel();
  await shows(await openSection(panel, 'Approvals'), /^read_graph$/);
  await shows(panel.locator('.mcp-hub-execution'), 'read_graph (记忆)');
  t.equal(await panel.locator('.mcp-hub-tool').getByText('read_graph', { exact: true }).count(), 2);
  t.notMatch(await panel.innerText(), /_read_graph/);
});

t.same(tab.errors, []);
