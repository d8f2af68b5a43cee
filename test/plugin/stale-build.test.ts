import { appendFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { containing, fits } from '../support/fits.js';
import { eventually } from '../support/wait.js';
import { startHost } from './support/host.js';

// A copy of the checkout. It lies inside the checkout, and so finds the libraries without having any.
const parent = mkdtempSync(packagePath('build/copy-'));
t.teardown(() => rmSync(parent, { recursive: true, maxRetries: 5 }));
const folder = join(parent, 'my plugin');
for (const name of ['bin', 'config', 'scripts', 'src', 'package.json', 'tsconfig.json']) {
  await cp(packagePath(name), join(folder, name), { recursive: true });
}
const lock = (packages: object) =>
  writeFileSync(join(folder, 'package-lock.json'), JSON.stringify({ packages }));
lock({ 'node_modules/for-tests': { dev: true }, 'node_modules/for-another-system': { optional: true } });

async function startAndSettle(t: Parameters<typeof startHost>[0], env: NodeJS.ProcessEnv = {}) {
  const host = await startHost(t, { folder, env });
  await eventually(async () => !/being built|is starting/.test((await host.status()).problem));
  return host;
}

await t.test('a missing build is made', async (t) => {
  const host = await startAndSettle(t);
  fits(t, host.program.stdout, containing('Building the hub'));
  t.same(await host.status(), { relay: true });
});

await t.test('a current build is left alone', async (t) => {
  t.notMatch((await startAndSettle(t)).program.stdout, 'Building the hub');
});

await t.test('after an update, the new code runs', async (t) => {
  appendFileSync(join(folder, 'src/cli/embedded/start.ts'), "console.log('This is the update.');");
  await t.resolves((await startAndSettle(t)).program.printed(/\[mcp-hub\] This is the update\./));
});

await t.test('an update that needs npm, where there is none, is reported with the remedy', async (t) => {
  lock({ 'node_modules/new-library': { version: '1.0.0' } });
  const host = await startAndSettle(t, { PATH: parent, Path: parent });
  const remedy = `Run "npm install" in ${folder}`;
  fits(t, await host.status(), { relay: true, problem: containing(remedy) });
  await eventually(() => host.program.stderr.includes(remedy));
  fits(t, await host.dial().closed, { code: 1006 });
});

await t.test('a packed copy, which has no sources, runs as it is', async (t) => {
  for (const name of ['src', 'scripts', 'package-lock.json']) rmSync(join(folder, name), { recursive: true });
  t.same(await (await startAndSettle(t)).status(), { relay: true });
});
