// Takes docs/images/panel.png and chat.png: npm run build:tests && node build/test/browser/screenshot.js
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { temporaryFolder } from '../support/hub.js';
import { EVERYTHING_SERVER, expand, openTool, press, shows } from './support/panel.js';
import { startChatStage } from './support/chat-stage.js';

const config = { mcpServers: { everything: EVERYTHING_SERVER } };
const stage = await startChatStage(t, { hub: { home: temporaryFolder(t), config } });
const { hub, tab, browser, tavern, model } = stage;

await tab.page.setViewportSize({ width: 400, height: 780 });
await stage.store({ global: { on: ['sheet', 'extension:memory'], off: [] } });
await stage.connect('text', true);
await tab.page.addLocatorHandler(stage.dialog, () => stage.dialog.getByText('Always allow').click());
const sheet = (changes: string) => ({ name: 'sheet', args: { changes } });
model.script(sheet('You.hp = 20/20; You.items + lantern'), '*She hands you a lantern.* "Stay close to me."');
await tab.say('I get up and follow her into the forest.', 'Stay close');
model.script(
  { story: '*A wolf leaps from the ferns.*', calls: [{ name: 'roll_dice', args: { notation: '1d6+1' } }] },
  () => {
    const { total } = JSON.parse(model.toolResults.at(-1)!);
    return [
      sheet(`You.hp - ${total}`),
      { name: 'memory', args: { action: 'remember', text: 'The traveller took a bite meant for me.' } },
    ];
  },
  '*Its teeth find your arm before her vines drag it off.* "You fool. Hold still."',
);
await tab.say('I step in front of Seraphina.', 'Hold still');
await tab.clearToasts();
await tab.page.locator('summary', { hasText: /^Sheet$/ }).click();
await tab.inTavern((context) => context.scrollChatToBottom());
await tab.page.screenshot({ path: packagePath('docs/images/chat.png') });
await stage.connect('native', true);
await tab.setCompletionSettings({ function_calling: false });
await tab.inTavern(() => import('/script.js' as string).then((script) => script.saveSettings()));
await tab.page.close();
const shot = await browser.open(tavern.url, {
  viewport: { width: 1700, height: 2400 },
  deviceScaleFactor: 1.5,
});
const { panel } = shot;
await shot.pair(hub);
await press(panel, 'Turn on function calling');
await shows(panel, /Ready/);
await panel.locator('.mcp-hub-group summary', { hasText: 'everything' }).click();

const dice = await openTool(panel, 'roll_dice');
await dice.getByLabel('notation').fill('2d6+3');
await press(dice, 'Run');
await dice.locator('summary').first().click();
await expand(panel.locator('.mcp-hub-execution details').first());
const args = { duration: 30, steps: 10 };
(await hub.member([])).send('execute_tool', {
  executionId: '1',
  name: 'everything__trigger-long-running-operation',
  args,
});
await panel.locator('progress[value="0.2"]').waitFor();
await shot.page.mouse.move(0, 0);
await panel.screenshot({ path: packagePath('docs/images/panel.png') });
t.pass('saved the pictures');
