import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';
import { locateHome } from '../../../../src/home/home.js';
import { installStarterTools } from '../../../../src/hub/sources/modules/starter-tools.js';
import { fits } from '../../../support/fits.js';
import { startHub, temporaryFolder, type Scope } from '../../../support/hub.js';
import { moduleSource, writeFiles, type Files } from '../../../support/modules.js';

const filesIn = (folder: string): Files =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
const OLD = filesIn(packagePath('test/hub/sources/modules/home-0.1.0/tools'));
const NEW = filesIn(packagePath('config/tools'));

function homeWith(scope: Scope, files: Files) {
  const home = locateHome(temporaryFolder(scope));
  mkdirSync(home.tools);
  writeFiles(home.tools, files);
  return home;
}

await t.test('a home of 0.1.0 gets the new and improved tools, and its approvals stay valid', async (t) => {
  const home = homeWith(t, OLD);
  const revisions = async (args: string[]) => {
    const hub = await startHub(t, {
      home: args.length > 0 ? temporaryFolder(t) : home.folder,
      args: ['--port', '0', ...args],
    });
    const caller = await hub.guest([]);
    const { tools } = (await caller.request('list_tools')).data;
    return { caller, ...Object.fromEntries(tools.map(({ name, revision }: any) => [name, revision])) };
  };
  // Another home's hub reads the old files where they lie, since a revision depends on the path.
  const before = await revisions(['--tools-dir', home.tools]);
  t.equal(before.sheet, undefined);
  const after = await revisions([]);
  t.strictSame(filesIn(home.tools), NEW);
  fits(t, after, { roll_dice: before.roll_dice, current_time: before.current_time, sheet: /^\w{32}$/ });
  fits(t, await after.caller.call('roll_dice', { notation: '1d1+5' }), { display: '🎲 1d1+5 = 6' });
  fits(t, await after.caller.call('current_time', { timezone: 'UTC' }), {
    display: /^🕒 \w+day .* \(UTC\)$/,
  });
  fits(t, await after.caller.call('sheet', { changes: 'A.hp = 3' }, { state: {} }), { pin: /hp = 3/ });
});

await t.test('a file that the user changed or deleted stays so', async (t) => {
  const changed = `${OLD['roll_dice.js']}// mine\n`;
  const home = homeWith(t, { 'roll_dice.js': changed });
  installStarterTools(home);
  t.strictSame(filesIn(home.tools), { 'roll_dice.js': changed, 'sheet.js': NEW['sheet.js'] });
  rmSync(join(home.tools, 'sheet.js'));
  t.strictSame(installStarterTools(home), []);
  writeFileSync(join(home.folder, 'starter-tools.json'), '{"vers');
  t.strictSame(installStarterTools(home), []);
});

await t.test('other line endings are no change', async (t) => {
  const home = homeWith(t, {
    ...OLD,
    'roll_dice.js': `\ufeff${OLD['roll_dice.js']!.replaceAll('\n', '\r\n')}`,
  });
  installStarterTools(home);
  t.strictSame(filesIn(home.tools), NEW);
});

await t.test("the user's own sheet keeps its file and its name", async (t) => {
  for (const [file, name] of [
    ['sheet.js', 'sheet'],
    ['Sheet.js', 'grid'],
    ['stats.cjs', 'sheet'],
  ] as const) {
    const own = { [file]: moduleSource(name, '() => 1') };
    const home = homeWith(t, { ...OLD, ...own });
    for (const _ of [1, 2]) installStarterTools(home);
    const { 'sheet.js': _, ...others } = NEW;
    t.strictSame(filesIn(home.tools), { ...others, ...own });
  }
});

await t.test('an empty folder gets nothing, unless a hub has had tools in it', async (t) => {
  t.strictSame(installStarterTools(homeWith(t, {})), []);
  const emptied = homeWith(t, {});
  writeFileSync(join(emptied.folder, 'tools.cache'), '');
  installStarterTools(emptied);
  t.strictSame(readdirSync(emptied.tools), ['sheet.js']);
});
