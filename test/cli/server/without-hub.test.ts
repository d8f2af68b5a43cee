import { mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parse } from 'jsonc-parser';
import t from 'tap';
import { parsePastedServers } from '../../../src/home/servers/pasted.js';
import { writeFiles } from '../../support/modules.js';
import { newEntry } from '../../../src/cli/server/entry-from-words.js';
import { fits } from '../../support/fits.js';
import { run, temporaryFolder, type RunOptions, type Scope } from '../../support/hub.js';
import { MOCK_STDIO, MockProgram, nodeEntry } from '../../support/servers/programs.js';

function freshHome(scope: Scope) {
  const home = join(temporaryFolder(scope), 'home');
  return {
    server: (args: string[], options?: RunOptions) =>
      run(['server', ...args], { ...options, env: { MCP_HUB_HOME: home } }),
    saved: () => parse(readFileSync(join(home, 'config.json'), 'utf8')).mcpServers,
  };
}

await t.test('add tries the server itself, and leaves nothing running', async (t) => {
  const { server } = freshHome(t);
  const mock = new MockProgram(t);
  const added = await server([
    'add',
    'mock',
    '--cwd',
    mock.folder,
    '-e',
    'MOCK=m',
    '--',
    process.execPath,
    MOCK_STDIO,
  ]);
  fits(t, added, { status: 0, stdout: /is ready[^]*mock__echo/, stderr: /mcp-hub start/ });
  t.same([mock.pids.length, mock.livePids], [1, []]);

  fits(t, await server(['add', 'gone', '--', 'no-such-program']), {
    status: 1,
    stdout: /"no-such-program" was not found/,
  });
  fits(t, JSON.parse((await server(['list', '--json'])).stdout), [
    { name: 'mock', state: 'stopped' },
    { name: 'gone', state: 'failed' },
  ]);
  fits(t, await server(['restart', 'mock']), { status: 1, stderr: /not running/ });
  fits(t, await server(['add', 'bad', 'localhost:8000/mcp']), { status: 2, stderr: /whole web address/ });
});

await t.test('add reads --timeout as milliseconds', async (t) => {
  const { server, saved } = freshHome(t);
  const add = (timeout: string) => server(['add', 'a', '--no-wait', '--timeout', timeout, '--', 'node']);
  fits(t, await add('5s'), { status: 2, stderr: /milliseconds/ });
  await add('5000');
  t.equal(saved().a.timeoutMs, 5000);
});

await t.test('the words of add', async (t) => {
  const url = 'http://127.0.0.1:9/mcp';
  fits(t, newEntry('a', [url], { header: ['A: b: c', 'D=e'], transport: 'sse', timeout: 5000, prefix: '' }), {
    type: 'sse',
    url,
    headers: { A: 'b: c', D: 'e' },
    timeoutMs: 5000,
    prefix: '',
  });
  fits(
    t,
    newEntry('a', ['node', relative('.', MOCK_STDIO)], {}),
    { cwd: process.cwd() },
    'a relative path pins the folder',
  );
  fits(t, newEntry('a', ['C:/Program Files/x.exe', '-y'], {}), {
    command: 'C:/Program Files/x.exe',
    cwd: undefined,
  });

  const mistakes: [string, string[], object, RegExp][] = [
    ['npx', ['-y', 'pkg'], {}, /a name first/],
    ['a', ['KEY=1', 'npx'], {}, /--env/],
    ['a', ['npx'], { env: ['KEY'] }, /--env takes/],
    ['a', ['npx'], { env: ['K=1', 'K=2'] }, /given twice/],
    ['a', ['npx'], { header: ['A: b'] }, /--header is for a URL/],
    ['a', [url], { env: ['K=1'] }, /--header/],
    ['a', [url, 'Bearer'], {}, /Put quotes/],
    ['a', [url], { transport: 'ws' }, /"http" or "sse"/],
    ['', ['npx'], {}, /must not be empty/],
  ];
  for (const [name, words, options, message] of mistakes)
    t.throws(() => newEntry(name, words, options), { message, exitStatus: 2 });
});

await t.test('import from stdin saves what is sound, and starts nothing', async (t) => {
  const { server, saved } = freshHome(t);
  const mock = new MockProgram(t);
  const good = { ...mock.entry(), autoApprove: ['echo'] };
  const first = await server(['import'], { input: JSON.stringify({ mcpServers: { good, bad: {} } }) });
  fits(t, first, {
    status: 1,
    stdout: /Added 1 server /,
    stderr: /"autoApprove" is ignored[^]*Skipped: .*"bad"/,
  });
  t.same([saved(), mock.pids], [{ good: mock.entry() }, []]);

  fits(t, await server(['import', '-'], { input: JSON.stringify({ good }) }), {
    status: 0,
    stderr: /already in config.json/,
  });
  fits(t, await server(['import'], { input: '{\n"a": }' }), { status: 2, stderr: /line 2/ });
  fits(t, await server(['import', 'no-such.json']), { status: 2, stderr: /There is no file/ });
});

await t.test("a project's file works from anywhere", async (t) => {
  const { server, saved } = freshHome(t);
  const project = realpathSync(temporaryFolder(t));
  const file = join(project, '.vscode', 'mcp.json');
  mkdirSync(join(project, '.vscode'));
  writeFileSync(join(project, 'index.js'), '');
  writeFileSync(
    file,
    JSON.stringify({ servers: { a: nodeEntry('${workspaceFolder}/notes'), b: nodeEntry('index.js') } }),
  );
  t.equal((await server(['import', file])).status, 0);
  t.same(saved(), { a: nodeEntry(`${project}/notes`), b: { ...nodeEntry('index.js'), cwd: project } });
});

await t.test(
  "a relative path starts at the file's project, and is refused where there is no file",
  async (t) => {
    const { server, saved } = freshHome(t);
    const project = temporaryFolder(t);
    const file = (name: string) =>
      JSON.stringify({ mcpServers: { [name]: { command: 'x', cwd: './', envFile: '.env' } } });
    const files = { '.mcp.json': file('a'), '.kiro/settings/mcp.json': file('b'), 'mine.json': file('c') };
    writeFiles(project, files);
    for (const name of Object.keys(files)) await server(['import', join(project, name)]);
    const entry = { command: 'x', cwd: project, envFile: join(project, '.env') };
    t.same(saved(), { a: entry, b: entry, c: entry });
    t.throws(() => parsePastedServers(file('d')), /"cwd" is relative to a folder that is not known here/);
  },
);

await t.test("commands at the same time lose none of one another's edits", async (t) => {
  const { server, saved } = freshHome(t);
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  await Promise.all(names.map((name) => server(['add', name, '--no-wait', '--', process.execPath])));
  t.same(Object.keys(saved()).sort(), names);
});
