// Chromium, able to reach nothing but this computer.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { connect, createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { pipeline } from 'node:stream';
import type * as Playwright from 'playwright-core';
import { packagePath } from '../../../src/base/package.js';
import type { Scope } from '../../support/hub.js';
import { listen } from './listen.js';
import { Tab } from './tab.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome.exe'];
export const PATIENCE_MS = 60_000;

/** The path in `variable`, or else the first of `names` on the PATH. The first name is Debian's package. */
export function findBrowser(variable: string, names: string[]): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const onPath = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const path = process.env[variable] ?? onPath;
  if (path) return path;
  const remedy = `Install it (on Debian: apt-get install ${names[0]}), or put its path in the variable ${variable}.`;
  throw new Error(`${names[0]} was not found. ${remedy}`);
}

export interface TestBrowser {
  /** Where the extension's default address, localhost:5005, leads. Unset, nothing answers there. */
  defaultHubPort: number | undefined;
  /** Opens SillyTavern in a profile of its own. Any host named `*.test` is this computer, seen as a LAN host. */
  open(url: string, options?: Playwright.BrowserContextOptions): Promise<Tab>;
}

export async function launchBrowser(scope: Scope): Promise<TestBrowser> {
  // Keeps the tests away from a hub that the developer may be running on the default port.
  const standIn = createServer((socket) => {
    if (!browser.defaultHubPort) return void socket.destroy();
    pipeline(socket, connect(browser.defaultHubPort, '127.0.0.1'), socket, () => {});
  });
  const rules = [
    `MAP localhost:5005 127.0.0.1:${await listen(scope, standIn)}`,
    ...['localhost', '127.0.0.1', '*.test'].map((host) => `MAP ${host} 127.0.0.1`),
    'MAP * ~NOTFOUND',
  ];
  const playwright: typeof Playwright = createRequire(packagePath('test/browser/'))('playwright-core');
  const chromium = await playwright.chromium.launch({
    executablePath: findBrowser('CHROMIUM', NAMES),
    args: ['--no-proxy-server', `--host-resolver-rules=${rules.join(', ')}`],
  });
  scope.teardown(() => chromium.close());

  const browser: TestBrowser = {
    defaultHubPort: undefined,
    async open(url, options) {
      const context = await chromium.newContext({
        viewport: { width: 1280, height: 900 },
        locale: 'en-US',
        reducedMotion: 'reduce',
        ignoreHTTPSErrors: true,
        ...options,
      });
      context.setDefaultTimeout(PATIENCE_MS);
      return new Tab(await context.newPage()).load(url);
    },
  };
  return browser;
}
