import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { WebSocketServer } from 'ws';
import { fits } from '../support/fits.js';
import { startHub, temporaryFolder } from '../support/hub.js';
import { freePort } from '../support/ports.js';
import { eventually } from '../support/wait.js';
import { listen } from './support/listen.js';
import { openSection, openTool, press, shows, stopsShowing } from './support/panel.js';
import { startStage } from './support/stage.js';

const home = temporaryFolder(t);
const stage = await startStage(t, {
  paired: false,
  hub: { home, args: [], config: { port: await freePort() } },
});
const { tab, page, model, tavern, browser } = stage;
const { panel } = tab;
let { hub } = stage;
const root = t;
const restartHub = async () => (hub = await startHub(root, { home, args: [] }));
const printedCodes = () => hub.records.flatMap((record) => record.pairingCode ?? []);

async function typeAddress(address: string) {
  await panel.getByLabel('Hub address').fill(address);
  await page.keyboard.press('Enter');
}

await t.test(
  'a code typed as the address is turned away, and the address comes after the code',
  async (t) => {
    await tab.openPanel();
    const topOf = async (label: string) => (await panel.getByLabel(label).boundingBox())!.y;
    t.ok((await topOf('Pairing code')) < (await topOf('Hub address')));
    await typeAddress(printedCodes()[0]);
    await shows(panel, 'type it under “Pairing code”');
    t.equal(await panel.getAttribute('data-state'), 'unpaired');
    await typeAddress('');
    await stopsShowing(panel, 'type it under');
  },
);

await t.test('from install to a tool call: the code, then one button', async (t) => {
  await tab.openPanel();
  await shows(panel, 'This browser is not paired');
  await panel.getByLabel('Pairing code').fill('AAAA-AAAA');
  await press(panel, 'Pair');
  await shows(panel, 'That code is wrong, used or too old');

  await panel.getByLabel('Pairing code').fill(` ${printedCodes()[0].toLowerCase()} `);
  await stopsShowing(panel, 'That code is wrong');
  await page.keyboard.press('Enter');
  await shows(panel, 'Connected · 1 client');
  await shows(panel, 'The model is taught its tools in the prompt');
  await press(panel, 'Turn on function calling');
  await shows(panel, 'The model calls tools natively');

  model.script({ name: 'roll_dice', args: { notation: '1d1+41' } }, 'Rolled.');
  await tab.startTurn('Roll for me.');
  await page.getByText('Always allow', { exact: true }).click();
  await tab.untilReply('Rolled.');
  fits(t, model.toolResults, [/42/]);
});

await t.test('a message sent while the hub is off brings up a notice', async (t) => {
  await hub.stop();
  await tab.untilState('offline');
  const warning = page.locator('.toast', { hasText: 'npm start' });
  model.script('No dice.', 'Still none.');
  await tab.say('Roll.', 'No dice.');
  t.equal(await warning.count(), 1);
  await tab.clearToasts();
  await tab.say('Roll.', 'Still none.');
  t.equal(await warning.count(), 0, 'but only once');
  await restartHub();
  await tab.untilState('connected');
});

await t.test('the token outlasts a reload, and stays out of the settings', async (t) => {
  const settings = () => readFileSync(join(tavern.userFolder, 'settings.json'), 'utf8');
  await eventually(() => settings().includes('mcpHub'));
  t.notMatch(settings(), hub.token);
  await tab.load();
  await tab.untilState('connected');
  await tab.openPanel();
});

await t.test('the client count is live', async (t) => {
  const guest = await hub.guest();
  await t.resolves(shows(panel, 'Connected · 2 clients'));
  guest.socket.close();
  await t.resolves(shows(panel, 'Connected · 1 client'));
});

await t.test("each of SillyTavern's settings that stops native calls is named", async (t) => {
  const change = (selector: string, value: string) =>
    page.evaluate(`void $('${selector}').val('${value}').trigger('input').trigger('change')`);
  for (const [selector, bad, good, line] of [
    ['#custom_prompt_post_processing', 'strict', '', 'set Prompt Post-Processing to None'],
    ['#n_openai', '2', '1', 'Multiple swipes per generation'],
    ['#main_api', 'textgenerationwebui', 'openai', 'This connection has no native calls'],
  ] as const) {
    await change(selector, bad);
    await t.resolves(shows(panel, line), line);
    await change(selector, good);
    await shows(panel, 'The model calls tools natively');
  }
});

await t.test('it says when the hub is not running, and reconnects by itself', async (t) => {
  await hub.stop();
  await t.resolves(shows(panel, 'The hub is not running at ws://localhost:5005: start it'));
  await restartHub();
  await t.resolves(shows(panel, 'roll_dice'));
  await tab.untilState('connected');
});

await t.test('a paused hub is not called connected, and its calls outlast the pause', async (t) => {
  const provider = await hub.member([]);
  await provider.provide('patient');
  const patient = await openTool(panel, 'patient');
  await press(patient, 'Run');
  const { executionId } = (await provider.next('execute_tool')).data;
  hub.process.kill('SIGSTOP');
  try {
    await shows(panel, 'The hub has stopped answering');
    t.equal(await panel.getByRole('status').innerText(), 'Not answering');
  } finally {
    hub.process.kill('SIGCONT');
  }
  await tab.untilState('connected');
  provider.send('tool_execution_completed', { executionId, result: 'Worth the wait' });
  await t.resolves(shows(patient, 'Worth the wait'));
  provider.socket.close();
});

await t.test('when its token is refused it offers pairing, and has a code printed unasked', async (t) => {
  t.same(printedCodes(), [], 'a hub that has paired once starts without one');
  await hub.cli(['token', '--rotate']);
  await shows(panel, 'type the code from the hub’s window');
  await eventually(() => printedCodes().length > 0);
  await press(panel, 'Print a new code');
  await shows(panel, 'Look in the hub’s window');
  await panel.getByLabel('Pairing code').fill(printedCodes().at(-1));
  await press(panel, 'Pair');
  await t.resolves(tab.untilState('connected'));
});

await t.test('another address is never sent the token', async (t) => {
  const server = createServer();
  const port = await listen(t, server);
  const connection = once(new WebSocketServer({ server }), 'connection');
  await typeAddress(`127.0.0.1:${port}`);
  const [, request] = await connection;
  t.equal(request.headers['sec-websocket-protocol'], 'mcp-hub');

  await typeAddress('not an address');
  await shows(panel, 'That is not a hub address');
  await typeAddress('');
  await tab.untilState('connected');
});

await t.test('it sets the log level and the port, and follows the hub there', async (t) => {
  await typeAddress(`http://localhost:${hub.port}/`);
  await tab.untilState('unpaired');
  await tab.pair(hub);
  const settings = await openSection(panel, 'Hub settings');
  await settings.getByLabel('Port').fill(String(tavern.port));
  await settings.getByLabel('Log level').selectOption('debug');
  await shows(settings, 'Log level saved.');
  const portForm = settings.locator('form');
  t.notMatch(await portForm.innerText(), /saved/i, 'a port that was only typed');
  await shows(portForm, `The hub is still on port ${hub.port}.`);

  await press(settings, 'Apply');
  await shows(settings, 'already in use');
  const port = await freePort();
  await settings.getByLabel('Port').fill(String(port));
  await stopsShowing(settings, 'already in use');
  await press(settings, 'Apply');
  await eventually(
    async () => (await panel.getByLabel('Hub address').inputValue()) === `ws://localhost:${port}`,
  );
  await shows(portForm, 'Port saved.');
  fits(t, JSON.parse(readFileSync(join(home, 'config.json'), 'utf8')), { port, logLevel: 'debug' });

  await hub.stop();
  await tab.untilState('offline');
  hub = await startHub(root, { home, args: ['--log-level', 'warn'] });
  await tab.untilState('connected');
  await shows(settings, 'Fixed by --log-level');
  t.ok(await settings.getByLabel('Log level').isDisabled());
});

await t.test('it gives a code for another device, which pairs from a plain-http LAN page', async (t) => {
  await press(panel, 'Add another device');
  const code = /\w{4}-\w{4}/.exec(await panel.getByText('on the other device').innerText())![0];
  const phone = await browser.open(`http://tavern.test:${tavern.port}`);
  await phone.openPanel();
  await phone.untilState('offline');
  await phone.panel.getByLabel('Pairing code').fill(code);
  await phone.panel.getByLabel('Hub address').fill(`hub.test:${hub.port}`);
  // As slowly as a person, for whom the button must stay in its place.
  await phone.panel.getByRole('button', { name: 'Pair', exact: true }).click({ delay: 200 });
  await t.resolves(phone.untilState('connected'));
  await t.resolves(stopsShowing(panel, code), 'the used code goes');
  await phone.page.context().close();
});

await t.test('"Forget this hub" removes the token, in every tab', async (t) => {
  await typeAddress('');
  browser.defaultHubPort = hub.port;
  await tab.untilState('connected');
  const other = await tab.duplicate();
  await other.untilState('connected');
  await (await hub.member([])).call('current_time');
  await panel.locator('.mcp-hub-execution').first().waitFor();
  page.once('dialog', (dialog) => void dialog.dismiss());
  await press(panel, 'Forget this hub');
  t.equal(await panel.getAttribute('data-state'), 'connected', 'one tap forgets nothing');
  page.once('dialog', (dialog) => void dialog.accept());
  await press(panel, 'Forget this hub');
  await tab.untilState('unpaired');
  t.equal(await panel.locator('.mcp-hub-execution').count(), 0, 'its calls go with it');
  await other.untilState('unpaired');
  await other.page.close();
  const { tokens } = JSON.parse(await page.evaluate(() => localStorage.getItem('mcp-hub')!));
  t.same(Object.keys(tokens), [`ws://localhost:${hub.port}`]);
});

await t.test('an https page says why it cannot use a ws:// hub', async (t) => {
  await page.route('https://tavern.test/**', async (route) => {
    const url = route.request().url().replace('https://tavern.test', tavern.url);
    await route.fulfill({ response: await route.fetch({ url }) });
  });
  await tab.load('https://tavern.test/');
  await tab.openPanel();
  await typeAddress(`ws://hub.test:${hub.port}`);
  await t.resolves(shows(panel, `This https page may not connect to ws://hub.test:${hub.port}`));
  await page.unrouteAll({ behavior: 'ignoreErrors' });
});

t.same(tab.errors, []);
