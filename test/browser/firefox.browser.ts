// The one test in Firefox. Playwright drives only its own build of it, so this uses Puppeteer.
import { execFileSync } from 'node:child_process';
import { createServer } from 'node:net';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Puppeteer from 'puppeteer-core';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { startHub, temporaryFolder } from '../support/hub.js';
import { findBrowser, PATIENCE_MS } from './support/browser.js';
import { listen } from './support/listen.js';
import { startSillyTavern } from './support/sillytavern.js';

const executablePath = findBrowser('FIREFOX', ['firefox-esr', 'firefox', 'firefox.exe']);

/** Firefox sends all but loopback to its proxy, and this one hangs up. It also looks up no names. */
const deadEnd = await listen(
  t,
  createServer((socket) => socket.destroy()),
);
const NO_OUTSIDE_REQUESTS = {
  'network.proxy.type': 1,
  'network.proxy.http': '127.0.0.1',
  'network.proxy.http_port': deadEnd,
  'network.proxy.ssl': '127.0.0.1',
  'network.proxy.ssl_port': deadEnd,
  'network.proxy.failover_direct': false,
  'network.proxy.allow_bypass': false,
  'network.dns.forceResolve': '127.0.0.1',
  'network.trr.mode': 5,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'app.update.enabled': false,
  'app.normandy.enabled': false,
  'extensions.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
  'toolkit.telemetry.enabled': false,
  'datareporting.healthreport.uploadEnabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
};

const hub = await startHub(t, { home: temporaryFolder(t) });
const { url, model } = await startSillyTavern(t, {
  settings(settings) {
    settings.oai_settings.function_calling = true;
    // A click on something that still moves may miss it.
    settings.power_user.reduced_motion = true;
  },
  prepare: ({ userFolder, repository }) =>
    execFileSync('git', ['clone', '--quiet', repository.folder, join(userFolder, 'extensions/mcp-hub')]),
});
const puppeteer: typeof Puppeteer = createRequire(packagePath('test/browser/'))('puppeteer-core');
const firefox = await puppeteer.launch({
  browser: 'firefox',
  executablePath,
  extraPrefsFirefox: NO_OUTSIDE_REQUESTS,
  defaultViewport: { width: 1280, height: 900 },
  timeout: 2 * PATIENCE_MS,
});
t.teardown(() => firefox.close());

await t.test('in Firefox, the panel pairs and a reply calls a tool', async (t) => {
  const page = await firefox.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  // With the address set, the extension stays away from a hub that the developer may run on the default port.
  const saved = JSON.stringify({ version: 1, address: `ws://127.0.0.1:${hub.port}`, tokens: {} });
  await page.evaluateOnNewDocument((text: string) => void (localStorage['mcp-hub'] ??= text), saved);
  await page.goto(url);
  await page.waitForSelector('#mcp-hub[data-state="unpaired"]');
  await page.evaluate(`new Promise((resolve) => {
    const { eventSource, eventTypes } = SillyTavern.getContext();
    eventSource.on(eventTypes.APP_READY, resolve);
  })`);
  await page.waitForSelector('dialog[open]', { hidden: true });
  await page.waitForFunction(`SillyTavern.getContext().onlineStatus !== 'no_connection'`);

  const toggleExtensions = () => page.locator('#extensions-settings-button .drawer-toggle').click();
  await toggleExtensions();
  await page.locator('#mcp-hub .inline-drawer-toggle').click();
  const { pairingCode } = await hub.logged((record) => record.pairingCode);
  await page.locator('#mcp-hub form input').fill(pairingCode);
  await page.locator('#mcp-hub form button[type="submit"]').click();
  await page.waitForSelector('#mcp-hub [data-tool="roll_dice"]', { visible: true });
  await toggleExtensions();

  await page.evaluate('SillyTavern.getContext().selectCharacterById(0)');
  model.script({ name: 'roll_dice', args: { notation: '1d1+4710' } }, 'The die has spoken.');
  await page.locator('#send_textarea').fill('Roll for me.');
  await page.locator('#send_but').click();
  await page.locator('dialog[open] button::-p-text(Allow once)').click();
  await page.waitForSelector('#chat .mes_text ::-p-text(The die has spoken.)', { visible: true });
  t.match(JSON.stringify(model.requests[1].messages), /4711/);
});
