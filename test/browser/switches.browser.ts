import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { eventually } from '../support/wait.js';
import { startChatStage } from './support/chat-stage.js';
import type { Tab } from './support/tab.js';

const released = (name: string) => packagePath(`test/browser/stored-by-0.1.0/${name}`);
const readJson = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const oldSettings = readJson(released('extension-settings.json'));

const stage = await startChatStage(t, {
  tavern: {
    settings: (settings) => (settings.extension_settings.mcpHub = oldSettings),
    prepare: ({ userFolder }) => cpSync(released('chat.jsonl'), join(userFolder, 'chats/Bram/First.jsonl')),
  },
});
const { tab, page, tavern } = stage;
const file = join(tavern.userFolder, 'user/files/mcp-hub-settings.json');
const approvalsFile = join(tavern.userFolder, 'user/files/mcp-hub-approvals.json');
const NAMES = ['allowed', 'off_everywhere', 'off_for_bram', 'off_in_chat', 'on_for_bram', 'on_in_chat'];
for (const name of NAMES) await stage.provide(name, () => 'ran');

const post = (url: string, body: object) =>
  tab.inTavern(
    async ({ getRequestHeaders }, { url, body }) =>
      (await fetch(url, { method: 'POST', headers: getRequestHeaders(), body: JSON.stringify(body) })).text(),
    { url, body },
  );
const saveSettings = (tab: Tab) => tab.page.evaluate(`import('/script.js').then((it) => it.saveSettings())`);
const toolsOn = async (tab: Tab) =>
  JSON.parse(await tab.script('/mcp-tools'))
    .filter((name: string) => NAMES.includes(name))
    .sort();
const openChat = (tab: Tab, name: string) =>
  tab.inTavern(async (context, name) => {
    await context.getCharacters();
    await context.selectCharacterById(context.characters.findIndex((it: any) => it.name === 'Bram'));
    await context.openCharacterChat(name);
  }, name);

// The classes that the panel uses, so that these cases do not depend on its layout.
const contents = `import { ToolSets } from './tools/tool-sets.ts'; import { Preferences } from './tools/preferences.ts';
  Object.assign(window, { toolSets: new ToolSets(), preferences: new Preferences() });`;
const stdin = { contents, resolveDir: packagePath('src/extension') };
const classes = buildSync({ stdin, bundle: true, write: false }).outputFiles[0]!.text;
async function run(tab: Tab, code: string) {
  if (await tab.page.evaluate('!window.toolSets')) await tab.page.evaluate(`${classes}; toolSets.refresh()`);
  return tab.page.evaluate(
    `(async () => { const value = ${code}; await toolSets.refresh(); return value })()`,
  );
}

await post('/api/characters/create', { ch_name: 'Bram' });
await openChat(tab, 'First');

const stale = await stage.browser.open(tavern.url);
await stale.useToken(stage.hub);
await stale.untilState('connected');
await openChat(stale, 'First');
await run(stale, '0');

await t.test('what version 0.1.0 stored opens whole', async (t) => {
  t.strictSame(await toolsOn(tab), ['allowed', 'on_for_bram', 'on_in_chat']);
  t.equal(await tab.script('/mcp-call allowed'), 'ran', 'by the copy, since there was no file');
  t.strictSame(readJson(approvalsFile), readJson(released('mcp-hub-approvals.json')));
  await saveSettings(tab);
  t.strictSame(readJson(join(tavern.userFolder, 'settings.json')).extension_settings.mcpHub, { version: 2 });
});

await t.test('Clean-Up offers neither file, and the Data Bank lists neither', async (t) => {
  await post('/api/files/upload', { name: 'stray.txt', data: 'YQ==' });
  const { report } = JSON.parse(await post('/api/data-maid/report', {}));
  t.strictSame(
    report.files.map(({ name }: any) => name),
    ['stray.txt'],
  );
  t.equal(await tab.script('/db-list'), '[]');
});

await t.test('a stale tab puts no switch back, whatever it saves', async (t) => {
  await run(tab, `toolSets.set({ kind: 'global' }, ['allowed'], false)`);
  await run(tab, `toolSets.set({ kind: 'character', avatar: 'Bram.png' }, ['on_for_bram'], undefined)`);
  await run(tab, `toolSets.set({ kind: 'chat' }, ['on_in_chat'], undefined)`);
  await run(tab, `preferences.mode = 'taught'`);
  await saveSettings(stale);
  await stale.inTavern((context) => context.saveChat());
  await tab.inTavern((context) => context.reloadCurrentChat());
  t.strictSame(await toolsOn(tab), []);
  await run(stale, `toolSets.set({ kind: 'chat' }, ['off_for_bram'], true)`);
  for (const each of [tab, stale]) t.strictSame(await toolsOn(each), ['off_for_bram']);
  t.equal(await run(stale, `preferences.mode`), 'taught');
  await t.rejects(stale.script('/mcp-call allowed'), /switched off/);
});

await t.test("a chat's switches go with it into a branch and a new name", async (t) => {
  await tab.script('/branch-create 0');
  await eventually(() => tab.inTavern(({ chatId }) => chatId !== 'First'));
  t.strictSame(await toolsOn(tab), ['off_for_bram']);
  await run(tab, `toolSets.set({ kind: 'chat' }, ['allowed'], true)`);
  await tab.script('/renamechat Second');
  t.strictSame(await toolsOn(tab), ['allowed', 'off_for_bram']);
  t.strictSame(await toolsOn(stale), ['off_for_bram'], 'the first chat keeps its own');
  await tab.script('/renamechat Third');
  await run(tab, `toolSets.set({ kind: 'chat' }, ['allowed'], false)`);
  await tab.script('/renamechat Second');
  await run(tab, '0');
  t.strictSame(await toolsOn(tab), ['off_for_bram']);
});

await t.test('tools are off while the switches cannot be read', async (t) => {
  await page.route('**/mcp-hub-settings.json', (route) => route.fulfill({ status: 500 }));
  t.strictSame(await toolsOn(tab), []);
  await stage.toast('could not be read').waitFor();
  await page.unroute('**/mcp-hub-settings.json');
  t.strictSame(await toolsOn(tab), ['off_for_bram']);
});

await t.test("a later version's file is not overwritten", async (t) => {
  await stage.store({ version: 2 });
  t.equal(await run(tab, `(preferences.mode = 'native', preferences.mode)`), 'native');
  await stage.toast('could not be saved').waitFor();
  t.equal(await run(tab, `preferences.mode`), 'taught');
});

for (const [loss, lose] of Object.entries({
  deleted: () => rmSync(file),
  damaged: () => writeFileSync(file, '{"global":'),
})) {
  await t.test(`a ${loss} file turns no tool on`, async (t) => {
    await stage.store({ preferences: {} });
    await tab.clearToasts();
    lose();
    t.strictSame(await toolsOn(tab), []);
    await stage.toast('switches were lost').waitFor();
    t.strictSame(await toolsOn(stale), []);
    await run(tab, `toolSets.set({ kind: 'global' }, ['allowed'], true)`);
    t.strictSame(await toolsOn(stale), ['allowed']);
    t.equal(existsSync(`${file}.damaged`), loss === 'damaged');
  });
}

await t.test('settings that a tab of version 0.1.0 saves later count for nothing', async (t) => {
  await stale.inTavern(({ extensionSettings }, old) => void (extensionSettings.mcpHub = old), oldSettings);
  await saveSettings(stale);
  rmSync(approvalsFile);
  await tab.load();
  await tab.untilState('connected');
  await eventually(async () => (await toolsOn(tab)).length > 0);
  t.strictSame(await toolsOn(tab), ['allowed']);
  t.notOk(existsSync(approvalsFile));
  t.strictSame([...tab.errors, ...stale.errors], []);
});
