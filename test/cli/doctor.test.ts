import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { shellWord } from '../../src/base/platform/shell-word.js';
import { containing, fits } from '../support/fits.js';
import { run, startHub } from '../support/hub.js';
import { freePort, occupyPort } from '../support/ports.js';
import { configHome } from '../support/server-entries.js';

const { home, write } = configHome(t);
const doctor = (...args: string[]) => run(['doctor', '--home', home.folder, ...args]);

await t.test('before the first start, all is well and nothing is made', async (t) => {
  const folder = join(home.folder, 'new');
  const result = await run(['doctor', '--home', folder], { env: { MCP_HUB_PORT: String(await freePort()) } });
  fits(t, result, { status: 0, stdout: /Node\.js[^]*mcp-hub start[^]*Engine: [^]*is free[^]*No problems/ });
  t.notOk(existsSync(folder));
});

await t.test('each fault comes with its remedy', async (t) => {
  const { port, release } = await occupyPort();
  t.teardown(release);
  write({
    port,
    mcpServers: {
      fine: { command: process.execPath },
      missing: { command: 'uvx', env: { PATH: home.folder } },
      unset: { url: 'http://127.0.0.1:9/${HUB_TEST_UNSET}' },
      odd: { command: process.execPath, timeout: 60 },
      off: { command: 'no-such-program', disabled: true },
    },
  });
  const { status, stdout } = await doctor('--json');
  t.equal(status, 1);
  fits(
    t,
    JSON.parse(stdout).filter(({ check }: any) => check === 'port' || check === 'server'),
    [
      { verdict: 'problem', details: [/already in use/, /set by "port"/] },
      { verdict: 'ok' },
      { verdict: 'problem', details: [/"uvx" was not found[^]*astral/] },
      { verdict: 'problem', details: [/HUB_TEST_UNSET is not set/] },
      { verdict: 'note', details: [/timeoutMs/] },
      { verdict: 'ok', summary: /switched off/ },
    ],
  );
});

await t.test('a broken config is named by its line', async (t) => {
  write('{\n  "port": 5005\n  "host": "localhost"\n}');
  fits(t, await doctor(), { status: 2, stdout: /PROBLEM[^]*line 3, column 3: a comma is missing/ });
});

await t.test(
  'files that others can read',
  { skip: process.platform === 'win32' && 'needs file modes' },
  async (t) => {
    write({ port: 0 });
    chmodSync(home.folder, 0o755);
    chmodSync(home.config, 0o644);
    fits(t, await doctor(), { status: 0, stdout: containing(`Run: chmod 600 ${shellWord(home.config)}\n`) });
  },
);

await t.test('a hub that could not move to the configured port', async (t) => {
  const { port, release } = await occupyPort();
  t.teardown(release);
  const hub = await startHub(t, { config: { port: 0 }, args: [] });
  hub.writeConfig({ port });
  await hub.logged(/stays where it is/);
  fits(t, await hub.cli(['doctor']), { status: 1, stdout: containing(`asks for port ${port}`) });
});

await t.test('a Node.js that is too old is named, by any command', async (t) => {
  const runOn = (version: string, command: string) => {
    const preload = `Object.defineProperty(process.versions, 'node', { value: '${version}' })`;
    const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(preload)}` };
    return run([command, '--home', home.folder], { env });
  };
  fits(t, await runOn('18.20.0', 'doctor'), { status: 1, stderr: /^Node.js 18.20.0 is too old.*20\.19/ });
  fits(t, await runOn('20.9.0', 'start'), { status: 1, stdout: /^$/, stderr: /is too old/ });
  for (const version of ['20.19.0', '100.0.0'])
    fits(t, (await runOn(version, 'doctor')).stdout, new RegExp(`^ok +Node.js ${version}`));
});
