import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../../support/fits.js';
import { startHub, temporaryFolder } from '../../../support/hub.js';
import { writeFiles } from '../../../support/modules.js';
import { eventually } from '../../../support/wait.js';

const home = temporaryFolder(t);
const cachePath = join(home, 'tools.cache');
const source = (prefix: string) => `
  while (require('fs').existsSync('../hold')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
  module.exports = { name: '${prefix}_' + process.env.FLAVOUR, schema: {}, execute: () => process.pid };`;

async function start(flavour: string) {
  const hub = await startHub(t, { home, env: { FLAVOUR: flavour } });
  return { hub, caller: await hub.guest([]) };
}

async function stopOnceCached(hub: { stop(): Promise<unknown> }, name: string) {
  await eventually(() => existsSync(cachePath) && readFileSync(cachePath, 'utf8').includes(name));
  await hub.stop();
}

await t.test('a restart offers a remembered tool before loading it, then corrects it', async (t) => {
  writeFiles(home, { 'tools/a.js': source('a') });
  await stopOnceCached((await start('old')).hub, 'a_old');

  writeFiles(home, { hold: '' });
  const { hub, caller } = await start('new');
  t.same(await caller.toolNames(), ['a_old']);
  rmSync(join(home, 'hold'));
  await eventually(async () => (await caller.toolNames()).join() === 'a_new');
  t.ok((await caller.call('a_new')).result);
  await stopOnceCached(hub, 'a_new');
});

await t.test('a file that was edited meanwhile is not taken from the cache', async (t) => {
  writeFiles(home, { 'tools/a.js': source('b') });
  const { hub, caller } = await start('new');
  fits(t, await caller.call('a_new'), { error: { code: 'TOOL_NOT_FOUND' } });
  await stopOnceCached(hub, 'b_new');
});

await t.test('a damaged cache is ignored', async (t) => {
  writeFiles(home, { 'tools.cache': readFileSync(cachePath, 'utf8').replace('b_new', 'b_bad') });
  const { hub, caller } = await start('new');
  fits(t, await caller.call('b_bad'), { error: { code: 'TOOL_NOT_FOUND' } });
  t.ok((await caller.call('b_new')).result);
  await hub.stop();
});
