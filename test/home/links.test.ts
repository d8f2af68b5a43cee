import { lstatSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../support/fits.js';
import { run, startHub, temporaryFolder } from '../support/hub.js';
import { moduleSource, writeFiles } from '../support/modules.js';
import { eventually } from '../support/wait.js';

const LINKS = { skip: process.platform === 'win32' && 'links to files need special rights' };
const DANGLING = /config\.json is a link to .*, which is not there/;

function link(target: string, path: string) {
  rmSync(path, { force: true });
  symlinkSync(target, path);
}

await t.test('a running hub follows links, wherever they come to lead', LINKS, async (t) => {
  const [home, kept] = [temporaryFolder(t), temporaryFolder(t)];
  const config = join(home, 'config.json');
  const level = (logLevel: string) => JSON.stringify({ logLevel });
  writeFiles(kept, { 'a/config': level('info'), 'b/config': level('warn'), token: 'first' });
  link(join(kept, 'a'), join(kept, 'current'));
  link(join(kept, 'current/config'), config);
  link(join(kept, 'token'), join(home, 'token'));
  mkdirSync(join(kept, 'tools'));
  link(join(kept, 'tools'), join(home, 'tools'));
  const hub = await startHub(t, { home });
  const member = await hub.member([]);
  const applies = (wanted: string) =>
    t.resolves(eventually(async () => (await member.request('get_status')).data.logLevel === wanted));
  const answers = (wanted: number) =>
    t.resolves(eventually(async () => (await member.call('tool')).result === wanted));

  writeFiles(kept, { 'a/config': level('debug'), 'tool.js': moduleSource('tool', '() => 1') });
  link(join(kept, 'tool.js'), join(kept, 'tools/tool.js'));
  await Promise.all([applies('debug'), answers(1)]);
  link(join(kept, 'b'), join(kept, 'current'));
  writeFiles(kept, { 'tool.js': moduleSource('tool', '() => 2') });
  await Promise.all([applies('warn'), answers(2)]);
  link(join(kept, 'a/config'), config);
  await applies('debug');

  rmSync(join(kept, 'a/config'));
  await hub.logged(DANGLING);
  fits(t, await hub.cli(['status']), { stdout: DANGLING });
  fits(t, await member.request('change_settings', { logLevel: 'info' }), { error: { message: DANGLING } });
  writeFiles(kept, { 'a/config': '{"guests": nope}' });
  fits(t, JSON.parse((await hub.cli(['status', '--json'])).stdout), { configProblem: /line 1/ });

  const guest = await hub.guest([]);
  writeFiles(kept, { 'a/config': '{"guests": false}', token: 'second' });
  fits(t, await Promise.all([guest.closed, member.closed]), [{ code: 4401 }, { code: 4401 }]);
});

await t.test('a link that leads nowhere is an error, and stays', LINKS, async (t) => {
  const home = temporaryFolder(t);
  const start = ['start', '--port', '0'];
  const commands = { 'config.json': [start, ['server', 'add', 'a', '--', 'a']], token: [start] };
  for (const [name, list] of Object.entries(commands)) {
    link(join(home, 'missing'), join(home, name));
    for (const args of list) {
      fits(t, await run(args, { env: { MCP_HUB_HOME: home } }), { status: 2, stderr: /is a link to/ });
    }
    t.ok(lstatSync(join(home, name)).isSymbolicLink());
    rmSync(join(home, name));
  }
});
