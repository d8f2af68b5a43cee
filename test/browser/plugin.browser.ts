import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { WebSocket } from 'playwright-core';
import t from 'tap';
import { outputOf } from '../install/programs.js';
import { trackHubPid } from '../plugin/support/hub-pid.js';
import { fits } from '../support/fits.js';
import { temporaryFolder } from '../support/hub.js';
import { Peer } from '../support/peer.js';
import { isRunning } from '../support/processes.js';
import { eventually } from '../support/wait.js';
import { launchBrowser } from './support/browser.js';
import { shows } from './support/panel.js';
import { startSillyTavern } from './support/sillytavern.js';

/** SillyTavern's web server times a connection out within 90 s if it still takes it for HTTP. */
const IDLE_MS = 120_000;

const login = { username: 'reader', password: 'open-sesame' };
const home = temporaryFolder(t);
writeFileSync(join(home, 'config.json'), '{ "port": 0 }');
const hub = trackHubPid(temporaryFolder(t));

let pluginFolder = '';
const tavern = await startSillyTavern(t, {
  config: {
    enableServerPlugins: true,
    // Basic auth applies only with "listen". The address keeps that to loopback.
    listen: true,
    listenAddress: { ipv4: '127.0.0.1', ipv6: '[::1]' },
    basicAuthMode: true,
    basicAuthUser: login,
  },
  env: { MCP_HUB_HOME: home, NODE_ENV: 'production', ...hub.env },
  async prepare({ pluginsFolder, repository }) {
    pluginFolder = join(pluginsFolder, 'mcp-hub');
    await outputOf(['git', 'clone', repository.folder, pluginFolder]);
    const install = ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline'];
    await outputOf(install, { cwd: pluginFolder, env: { NODE_ENV: 'production' } });
  },
});
const relayUrl = `ws://127.0.0.1:${tavern.port}/api/plugins/mcp-hub/ws`;

// As a phone sees it: SillyTavern on another host, and nothing at localhost:5005.
const browser = await launchBrowser(t);
const tab = await browser.open(`http://desktop.test:${tavern.port}`, { httpCredentials: login });
const sockets: WebSocket[] = [];
tab.page.on('websocket', (socket) => sockets.push(socket));

async function rollDice(reply: string) {
  tavern.model.script({ name: 'roll_dice', args: { notation: '3d1+4' } }, reply);
  await tab.startTurn('Roll for me.');
  await tab.page.getByRole('button', { name: 'Allow once' }).click();
  await tab.untilReply(reply);
  return JSON.parse(tavern.model.toolResults.at(-1)!).total;
}

await t.test('a production install builds it, and leaves the clone ready for the next pull', async (t) => {
  t.notOk(existsSync(join(pluginFolder, 'node_modules/typescript')));
  t.notMatch(tavern.output, 'Building the hub');
  t.equal(await outputOf(['git', 'status', '--short'], { cwd: pluginFolder }), '');
});

await t.test("the relay is behind SillyTavern's login, which does not replace the token", async (t) => {
  t.equal((await fetch(`${tavern.url}/api/plugins/mcp-hub/status`)).status, 401);
  fits(t, await new Peer(relayUrl).closed, { code: 1006 });
  const loggedIn = new Peer(relayUrl, [], { auth: `${login.username}:${login.password}` });
  fits(t, await loggedIn.closed, { code: 4401, reason: /needs its token/ });
});

await t.test("the extension finds the relay, and pairs with the code on SillyTavern's console", async (t) => {
  await tab.installExtension(tavern.repository.url);
  await tab.untilState('unpaired');
  const [, code] = await eventually(() => /\[mcp-hub\] Pairing code: (\S+)/.exec(tavern.output));
  await tab.openPanel();
  await tab.panel.getByLabel('Pairing code').fill(code!);
  await tab.panel.getByRole('button', { name: 'Pair', exact: true }).click();
  await tab.untilState('connected');
  t.equal(sockets.at(-1)!.url(), relayUrl.replace('127.0.0.1', 'desktop.test'));

  await tab.showExtensions(false);
  await tab.selectCharacter();
  await tab.setCompletionSettings({ function_calling: true });
  t.equal(await rollDice('First roll done.'), 7);
});

await t.test('the same connection works after two idle minutes', async (t) => {
  const socket = sockets.at(-1)!;
  await delay(IDLE_MS);
  t.equal(await rollDice('Second roll done.'), 7);
  t.notOk(socket.isClosed());
});

await t.test('after the hub dies, it is back on another port, and the page reconnects', async (t) => {
  const [socket, pid] = [sockets.at(-1)!, hub.pid()];
  process.kill(pid, 'SIGKILL');
  await eventually(() => socket.isClosed() && sockets.at(-1) !== socket);
  await tab.untilState('connected');
  t.equal(await rollDice('Third roll done.'), 7);
  t.not(hub.pid(), pid);
  t.same(tab.errors, []);
});

await t.test('the hub stops with SillyTavern', async (t) => {
  process.kill(hub.parentPid(), 'SIGINT');
  await eventually(() => !isRunning(hub.parentPid()));
  t.notOk(isRunning(hub.pid()));
  t.notOk(existsSync(join(home, 'address')), 'cleanly');
});

await t.test('with SillyTavern gone, the panel does not say to start the hub', async (t) => {
  await tab.openPanel();
  await shows(tab.panel, 'SillyTavern does not answer');
  t.notMatch(await tab.panel.innerText(), /hub is not running/);
});
