import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';
import { fits } from '../../../support/fits.js';
import { startHub, temporaryFolder } from '../../../support/hub.js';
import { moduleSource, startWithModules, writeFiles } from '../../../support/modules.js';

const ZOD = JSON.stringify(packagePath('node_modules/zod'));
const NEIGHBOURS = {
  'lib/common.js': 'exports.value = "common";',
  'lib/modern.js': 'export const value = "modern";',
  'node_modules/old/package.json': '{"name": "old"}',
  'node_modules/old/index.js': 'exports.value = "old";',
  'node_modules/new/package.json': '{"name": "new", "type": "module", "exports": "./index.js"}',
  'node_modules/new/index.js': 'export const value = "new";',
};
const REQUIRING = `
  const parts = ['./lib/common.js', './lib/modern.js', 'old', 'new'].map((name) => require(name).value);
  module.exports = {
    name: 'requiring',
    schema: {},
    execute: async () => [...parts, (await import('./lib/modern.js')).value, require('path').basename(__filename)],
  };`;
const IMPORTING = `
  const { basename } = require('node:path');
  import common from './lib/common.js';
  import { value as modern } from './lib/modern.js';
  import old from 'old';
  const fresh = await import('new');
  const parts = [common.value, modern, old.value, fresh.value, basename(import.meta.url)];
  export default { name: 'importing', schema: {}, execute: () => parts };`;

for (const manifest of [undefined, '{"type": "module"}', '{"type": "commonjs"}']) {
  await t.test(`either style in a .js file, under the package.json ${manifest}`, async (t) => {
    const files = { ...NEIGHBOURS, 'a.js': REQUIRING, 'b.js': IMPORTING };
    const { caller } = await startWithModules(
      t,
      manifest ? { ...files, '../package.json': manifest } : files,
    );
    const parts = ['common', 'modern', 'old', 'new'];
    t.same((await caller.call('requiring')).result, [...parts, 'modern', 'a.js']);
    t.same((await caller.call('importing')).result, [...parts, 'b.js']);
  });
}

await t.test('files as people save them', async (t) => {
  const { hub, caller } = await startWithModules(t, {
    'a.cjs': `\uFEFF#!/usr/bin/env node\r\n${moduleSource('a', '() => "é"').replaceAll('\n', '\r\n')}// end`,
    'b.mjs': '\uFEFFexport const name = "b", schema = {}; export const execute = () => "é";',
    'My Tool #1 100%.JS':
      'export default { name: "c", schema: {}, word: "é", execute() { return this.word; } };',
    '._a.cjs': moduleSource('hidden', '() => 1'),
    'notes.js.txt': moduleSource('notes', '() => 1'),
    'folder.js/inner.js': moduleSource('inner', '() => 1'),
  });
  for (const name of ['a', 'b', 'c']) fits(t, await caller.call(name), { result: 'é' });
  t.same((await caller.toolNames()).toSorted(), ['a', 'b', 'c']);
  fits(t, await hub.logged(/is not loaded/), { file: 'notes.js.txt', msg: /ends in \.js/ });
});

await t.test("a bad file's log line has its name, code and cause", async (t) => {
  const execute = 'execute() {}';
  const bad: [source: string, code: string, cause: RegExp][] = [
    ['module.exports = { name: "x", schema: {} };', 'INVALID_HANDLER', /no "execute"/],
    [`export default { name: "a b", schema: {}, ${execute} };`, 'INVALID_NAME', /characters/],
    [`export default { schema: {}, ${execute} };`, 'INVALID_NAME', /no "name"/],
    [`export default { name: "x", schema: { type: "text" }, ${execute} };`, 'INVALID_SCHEMA', /type/],
    [`export default { name: "x", ${execute} };`, 'INVALID_SCHEMA', /no "schema"/],
    [
      `export default { name: "x", schema: require(${ZOD}).object({}), ${execute} };`,
      'INVALID_SCHEMA',
      /zod/,
    ],
    ['import "node:fs"; module.exports = {};', 'INVALID_HANDLER', /write "export default"/],
    ['', 'INVALID_HANDLER', /no "execute"/],
    [`export default { name: "x", schema: {}, timeoutMs: -1, ${execute} };`, 'INVALID_HANDLER', /timeoutMs/],
    ['export default {\n  name: "x"\n  schema: {} };', 'INVALID_HANDLER', /SyntaxError in line 3/],
    ['\nthrow new Error("no key");', 'INVALID_HANDLER', /in line 2: no key/],
    ['import "left-out";', 'INVALID_HANDLER', /left-out.*npm install/],
    ['process.exit(3);', 'INVALID_HANDLER', /exited with status 3/],
  ];
  const files = Object.fromEntries(bad.map(([source], index) => [`${index}.js`, source]));
  const { hub, caller } = await startWithModules(t, { ...files, 'z.js': moduleSource('good', '() => 1') });
  fits(t, await caller.call('good'), { result: 1 });
  for (const [index, [, code, msg]] of bad.entries()) {
    fits(t, await hub.logged(({ file }) => file === `${index}.js`), { level: 'error', code, msg });
  }
  t.same(await caller.toolNames(), ['good']);
});

await t.test('of two files with one name the first wins, however slowly it loads', async (t) => {
  const slowly = 'await new Promise((resolve) => setTimeout(resolve, 200));';
  const { hub, folder, caller } = await startWithModules(t, {
    'a.js': `${slowly} export default { name: 'twin', schema: {}, execute: () => 'a' };`,
    'b.js': moduleSource('twin', '() => "b"'),
  });
  fits(t, await hub.logged(/TOOL_EXISTS/), { file: 'b.js', msg: /a\.js also has/ });
  fits(t, await caller.call('twin'), { result: 'a' });
  await caller.request('subscribe', { events: ['tool_registered'] });
  rmSync(join(folder, 'a.js'));
  await caller.next('tool_registered');
  fits(t, await caller.call('twin'), { result: 'b' });
});

await t.test('starter tools come with a new home folder, and stay deleted', async (t) => {
  const home = temporaryFolder(t);
  const tools = join(home, 'tools');
  const first = await startHub(t, { home });
  const { result } = await (await first.guest([])).call('current_time', { timezone: ' asia/kolkata' });
  t.match(result.iso, /\+05:30$/);
  t.ok(Math.abs(Date.parse(result.iso) - Date.now()) < 600_000);
  t.same(readdirSync(tools).toSorted(), ['current_time.js', 'roll_dice.js', 'sheet.js']);
  await first.stop();

  rmSync(join(tools, 'roll_dice.js'));
  const caller = await (await startHub(t, { home })).guest([]);
  fits(t, await caller.call('current_time', { timezone: 'Mars' }), { error: { message: /not a time zone/ } });
  t.notOk(existsSync(join(tools, 'roll_dice.js')));
});

await t.test('a first start lists the starter tools just as loading them would', async (t) => {
  const toolsOf = async (options: Parameters<typeof startHub>[1]) =>
    (await (await (await startHub(t, options)).guest([])).request('list_tools')).data.tools.map(
      ({ name, description, schema, stateful }: any) => ({ name, description, schema, stateful }),
    );
  const installed = await toolsOf({ home: temporaryFolder(t) });
  t.equal(installed.length, 3);
  t.strictSame(
    installed,
    await toolsOf({ args: ['--port', '0', '--tools-dir', packagePath('config/tools')] }),
  );
});

await t.test('--tools-dir names another folder, and a missing one is reported', async (t) => {
  const folder = temporaryFolder(t);
  writeFiles(folder, { 'a.js': moduleSource('elsewhere', '() => 1') });
  const caller = await (await startHub(t, { args: ['--port', '0', '--tools-dir', folder] })).guest([]);
  fits(t, await caller.call('elsewhere'), { result: 1 });
  t.same(await caller.toolNames(), ['elsewhere']);

  const lost = await startHub(t, { args: ['--port', '0', '--tools-dir', join(folder, 'typo')] });
  fits(t, await lost.logged(/tools folder/), { code: 'INVALID_CONFIG', msg: /typo/ });
});
