import { copyFileSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import t from 'tap';
import { containing, fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MOCK_STDIO, MockProgram } from '../../../support/servers/programs.js';

const program = new MockProgram(t);
const spacedNode = join(program.folder, 'Program Files', basename(process.execPath));
mkdirSync(join(program.folder, 'Program Files'));
(process.platform === 'win32' ? copyFileSync : symlinkSync)(process.execPath, spacedNode);

const { hub, member, reaches, begin } = await hubWithServers(
  t,
  {
    mock: program.entry({ env: { OWN: 'set' } }),
    line: program.entry({ command: `"${spacedNode}" "${MOCK_STDIO}" 'a b'`, args: ['$HOME; c'] }),
    spaced: program.entry({ command: spacedNode }),
    bare: program.entry({ command: 'node' }),
    unplaced: program.entry({ cwd: undefined, env: { MOCK: join(program.folder, 'm') } }),
    toolless: new MockProgram(t, { capabilities: {} }).entry(),
  },
  { maxMessageBytes: 12_000_000 },
  {
    env: {
      PATH: program.folder,
      HTTPS_PROXY: 'http://127.0.0.1:1',
      LANG: 'fi_FI.UTF-8',
      CLOUD_KEY: 'private',
      MCP_HUB_LOG_LEVEL: 'debug',
    },
  },
);
const info = async (name: string) => JSON.parse(textOf(await member.call(`${name}__info`)));

await t.test('a child gets its folder, its own variables and the harmless ones of the hub', async (t) => {
  const { cwd, env } = await info('mock');
  t.equal(realpathSync(cwd), realpathSync(program.folder));
  fits(t, env, { OWN: 'set', HTTPS_PROXY: 'http://127.0.0.1:1', LANG: 'fi_FI.UTF-8' });
  t.same(
    Object.keys(env).filter((name) => /^(MCP_HUB|CLOUD)/.test(name)),
    ['MCP_HUB_INSTANCE'],
  );
});

await t.test(
  'without a folder of its own, a child runs in one that is kept, wherever the hub started',
  async (t) => {
    t.equal(realpathSync((await info('unplaced')).cwd), realpathSync(join(hub.home, 'server-files')));
  },
);

await t.test('a command is split only when it is no file, and no shell reads it', async (t) => {
  t.same((await info('line')).argv, ['a b', '$HOME; c']);
  t.same((await info('spaced')).argv, []);
});

await t.test("the hub's own Node.js is found, though the PATH lacks it", async (t) => {
  t.ok(await reaches('bare', 'ready'));
});

await t.test('a server without tools is ready', async (t) => {
  t.equal((await reaches('toolless', 'ready')).toolCount, 0);
});

await t.test('arguments and results pass as the text that they came in', async (t) => {
  const args = '{"big": 12345678901234567890,\n"__proto__": 1.50}';
  member.socket.send(
    `{"type":"execute_tool","data":{"executionId":"raw","name":"mock__raw","args":${args}}}`,
  );
  fits(t, (await member.next('tool_execution_completed')).text, containing(args.replace('\n', '')));
});

await t.test('a result that is no object, or is nested without end, fails its call', async (t) => {
  t.match((await member.call('mock__raw', { result: '7' })).error.message, /not MCP/);
  const deep = `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}`;
  t.match((await member.call('mock__raw', { result: deep })).error.message, /nested too deeply/);
});

await t.test('a result over 10 MiB arrives, and one over the limit fails only its call', async (t) => {
  const { pid } = await info('mock');
  const other = begin('mock__progress', { steps: 3, pauseMs: 100 });
  t.equal((await member.call('mock__big', { bytes: 13_000_000 })).error.code, 'MESSAGE_TOO_LARGE');
  t.equal(textOf(await member.call('mock__big', { bytes: 11_000_000 })).length, 11_000_000);
  t.equal(textOf(await other.ending), 'done');
  t.equal((await info('mock')).pid, pid);
});

await t.test('100 MiB on stderr neither stalls the server nor fills the log', async (t) => {
  t.equal(textOf(await member.call('mock__flood', { mebibytes: 100 })), 'flooded');
  const { error } = await member.call('mock__crash', { saying: 'the end' });
  t.match(error.message, /the end/);
  t.ok(error.message.length < 3000);
  await hub.logged(/exited with code 3/);
  t.ok(hub.stdout.length < 50_000);
});
