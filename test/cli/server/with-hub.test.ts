import t from 'tap';
import { fits } from '../../support/fits.js';
import { Command, startHub } from '../../support/hub.js';
import { MockHttp } from '../../support/servers/mock-http.js';
import { MockOAuth } from '../../support/servers/mock-oauth.js';
import { MOCK_STDIO, MockProgram, nodeEntry, realServer } from '../../support/servers/programs.js';
import { eventually } from '../../support/wait.js';

const hub = await startHub(t);
const member = await hub.member([]);
const server = (...args: string[]) => hub.cli(['server', ...args]);
const has = async (tool: string) => (await member.toolNames()).includes(tool);

await t.test('the life of a server, each step in effect when its command ends', async (t) => {
  fits(t, await server('add', 'memory', '--', process.execPath, realServer('memory')), {
    status: 0,
    stdout: /"memory" is ready, with \d+ tools[^]*memory__read_graph +Read/,
  });
  t.match((await server('list')).stdout, /^memory +ready +stdio +\d+$/m);

  fits(t, await server('disable', 'memory'), { status: 0, stdout: /switched off/ });
  t.notOk(await has('memory__read_graph'));
  fits(t, await server('restart', 'memory'), { status: 1, stderr: /server enable memory/ });
  fits(t, await server('enable', 'memory'), { status: 0, stdout: /is ready/ });

  const { keptIn } = JSON.parse((await server('remove', 'memory', '--json')).stdout);
  t.notOk(await has('memory__read_graph'));
  fits(t, await server('import', keptIn[0]), { status: 0, stdout: /^memory +ready/m });
  t.ok(await has('memory__read_graph'));
});

await t.test('add waits through a slow start, and restart gives a new process', async (t) => {
  const mock = new MockProgram(t, { waitFor: 'go' });
  const adding = server(
    'add',
    'slow',
    '--cwd',
    mock.folder,
    '-e',
    'MOCK=m',
    '--prefix',
    's',
    '--json',
    '--',
    process.execPath,
    MOCK_STDIO,
  );
  await eventually(() => mock.pids.length > 0);
  t.match((await server('list')).stdout, /^slow +starting/m);
  mock.release();
  fits(t, JSON.parse((await adding).stdout), {
    state: 'ready',
    isHubRunning: true,
    tools: { 0: { name: /^s__/ } },
  });
  fits(t, await server('restart', 'slow'), { status: 0, stdout: /is ready/ });
  t.same(mock.livePids, [mock.pids[1]]);
  await server('remove', 'slow');
});

await t.test('a server that dies is explained, without its secrets or control characters', async (t) => {
  const mock = new MockProgram(t, { dieSaying: 'No licence\u001b[2J' });
  const added = await server(
    'add',
    'dies',
    '--cwd',
    mock.folder,
    '-e',
    'MOCK=m',
    '--env',
    'API_KEY=MARKER=1',
    '--',
    process.execPath,
    MOCK_STDIO,
  );
  fits(t, added, { status: 1, stdout: /code 1[^]*No licence/, stderr: /server remove dies/ });
  const doctor = await hub.cli(['doctor']);
  fits(t, doctor, {
    status: 1,
    stdout: /ok +The hub is running[^]*ok +Server "memory" is ready[^]*PROBLEM +Server "dies"/,
  });
  for (const { stdout } of [added, doctor]) t.notOk(stdout.includes('MARKER') || stdout.includes('\u001b'));
  await server('remove', 'dies');
});

await t.test('a URL with a header', async (t) => {
  const remote = await new MockHttp(t).up();
  fits(t, await server('add', 'remote', remote.url, '-H', 'X-Key: a:b'), {
    status: 0,
    stdout: /remote__echo/,
  });
  t.equal(remote.requests.at(-1)!.headers['x-key'], 'a:b');
  await server('remove', 'remote');
});

for (const way of ['the browser comes back', 'its address is pasted']) {
  await t.test(`login: ${way}`, async (t) => {
    const remote = await new MockHttp(t).up();
    (await new MockOAuth(t).up()).protect(remote);
    fits(t, await server('add', 'private', remote.url), {
      status: 0,
      stdout: /mcp-hub server login private/,
    });

    const login = new Command(['server', 'login', 'private', '--home', hub.home], {
      env: { BROWSER: 'no-such-browser' },
    });
    t.teardown(() => login.stop());
    const page = await eventually(() => /^ +(http\S+)\n/m.exec(login.stderr)?.[1]);
    const back = (await fetch(page, { redirect: 'manual' })).headers.get('location')!;
    if (way.includes('pasted')) login.process.stdin!.write(`${back}\n`);
    else await fetch(back);
    t.equal(await login.exited, 0);
    t.match(login.stdout, /Signed in[^]*private__echo/);
    await server('remove', 'private');
  });
}

await t.test('a name that does not exist fails, and one that does is never replaced', async (t) => {
  for (const verb of ['remove', 'enable', 'restart', 'login'])
    fits(t, await server(verb, 'none'), { status: 1, stderr: /no server named "none"/ }, verb);
  fits(t, await server('add', 'memory', '--', 'other'), { status: 1, stderr: /already a server/ });
  const input = JSON.stringify({ memory: nodeEntry('other.js') });
  fits(t, await hub.cli(['server', 'import'], { input }), {
    status: 1,
    stderr: /already a different server/,
  });
  t.ok(await has('memory__read_graph'));
});
