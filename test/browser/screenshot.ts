// Takes docs/images/panel.png: npm run build:tests && node build/test/browser/screenshot.js
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { temporaryFolder } from '../support/hub.js';
import { EVERYTHING_SERVER, expand, openTool, press, shows } from './support/panel.js';
import { startStage } from './support/stage.js';

const config = { mcpServers: { everything: EVERYTHING_SERVER } };
const { hub, tab, browser, tavern } = await startStage(t, { hub: { home: temporaryFolder(t), config } });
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
await expand(panel.locator('.mcp-hub-execution details'));
const args = { duration: 30, steps: 10 };
(await hub.member([])).send('execute_tool', {
  executionId: '1',
  name: 'everything__trigger-long-running-operation',
  args,
});
await panel.locator('progress[value="0.2"]').waitFor();
await shot.page.mouse.move(0, 0);
await panel.screenshot({ path: packagePath('docs/images/panel.png') });
t.pass('saved docs/images/panel.png');
