// Needs the npm registry and a minute, so .ci/package runs it and "npm test" does not.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t, { type Test } from 'tap';
import { packagePath } from '../../src/base/package.js';
import { startHost } from '../plugin/support/host.js';
import { fits } from '../support/fits.js';
import { temporaryFolder } from '../support/hub.js';
import { eventually } from '../support/wait.js';
import { outputOf, Program } from './programs.js';

t.setTimeout(15 * 60_000);

const repository = pathToFileURL(packagePath('.')).href.replace(/\/$/, '');
const npm = (cwd: string, ...args: string[]) =>
  outputOf(['npm', ...args, '--no-audit', '--no-fund', '--prefer-offline'], { cwd });

async function rollsDice(t: Test, command: string) {
  const options = { cwd: temporaryFolder(t), env: { MCP_HUB_HOME: temporaryFolder(t) } };
  const hub = new Program([command, 'start', '--port', '0'], options);
  t.teardown(() => hub.stop());
  const [, engine] = await hub.printed(/"engine":"(\w+)"/);
  t.equal(engine, 'uws');
  const roll = await outputOf([command, 'call', 'roll_dice', 'notation=3d1+4', '--json'], options);
  fits(t, JSON.parse(roll), { total: 7 });
  t.equal(await hub.stop(), 0);
}

const clone = temporaryFolder(t);
await outputOf(['git', 'clone', repository, clone]);
await npm(clone, 'install');

await t.test('a clone, linked onto the PATH', async (t) => {
  const prefix = temporaryFolder(t);
  await npm(clone, 'install', '--global', '--prefix', prefix, '.');
  await rollsDice(t, join(prefix, 'bin', 'mcp-hub'));
  t.equal(await outputOf(['git', 'status', '--short'], { cwd: clone }), '', 'nothing hinders "git pull"');
});

await t.test('the packed package, without the clone that made it', async (t) => {
  const [prefix, downloads] = [temporaryFolder(t), temporaryFolder(t)];
  const tarball = (await npm(clone, 'pack', '--pack-destination', downloads)).split('\n').at(-1)!;
  rmSync(clone, { recursive: true });
  await npm(downloads, 'install', '--global', '--prefix', prefix, `./${tarball}`);
  await rollsDice(t, join(prefix, 'bin', 'mcp-hub'));
});

await t.test('a git URL, as a dependency of another folder', async (t) => {
  const project = temporaryFolder(t);
  writeFileSync(join(project, 'package.json'), '{}');
  await npm(project, 'install', '--allow-git=root', `git+${repository}`);
  await rollsDice(t, join(project, 'node_modules', '.bin', 'mcp-hub'));
});

await t.test('a server plugin that lacks libraries, as after an update, installs them itself', async (t) => {
  const folder = temporaryFolder(t);
  await outputOf(['git', 'clone', repository, folder]);
  const host = await startHost(t, { folder, env: { NODE_ENV: 'production' } });
  await host.program.printed(/mcp-hub is listening/, 5 * 60_000);
  await eventually(async () => !(await host.status()).problem);
  fits(t, await (await host.member()).call('roll_dice', { notation: '3d1+4' }), { result: { total: 7 } });
  t.equal(await outputOf(['git', 'status', '--short'], { cwd: folder }), '', 'nothing hinders "git pull"');
});
