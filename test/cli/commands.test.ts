import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { containing, fits } from '../support/fits.js';
import { Command, ENGINES, run, startHub, temporaryFolder } from '../support/hub.js';
import { freePort } from '../support/ports.js';
import { eventually } from '../support/wait.js';

const schema = {
  type: 'object',
  properties: {
    text: { type: 'string' },
    count: { type: 'integer' },
    list: { type: 'array' },
    id: { $ref: '#/$defs/id' },
  },
  $defs: { id: { anyOf: [{ type: 'string' }, { type: 'null' }] } },
};

await t.test('against a running hub', async (t) => {
  const hub = await startHub(t);
  const provider = await hub.member([]);
  await provider.provide('echo', (args) => args, { schema, description: 'Repeats\n\u001b[31mall' });
  await provider.provide('say', ({ text }) => text, { schema });
  await provider.provide('raw');

  await t.test('key=value is typed by the schema', async (t) => {
    const { stdout } = await hub.cli([
      'call',
      'echo',
      'text=1=1',
      'count=5',
      'list=["a"]',
      'id=7',
      'other=true',
      '--json',
    ]);
    t.strictSame(JSON.parse(stdout), { text: '1=1', count: 5, list: ['a'], id: '7', other: true });
    t.equal((await hub.cli(['call', 'say', '{"text":"hi\\u001b[2J"}'])).stdout, 'hi\\u001b[2J\n');
  });

  await t.test('large integers keep their digits', async (t) => {
    const command = hub.cli(['call', 'raw', 'count=9007199254740993']);
    const { text, data } = await provider.next('execute_tool');
    fits(t, text, containing('{"count":9007199254740993}'));
    provider.socket.send(
      `{"type":"tool_execution_completed","data":{"executionId":"${data.executionId}","result":[9007199254740995]}}`,
    );
    t.equal((await command).stdout, '[9007199254740995]\n');
  });

  await t.test('a failed call exits 1, wrong usage 2', async (t) => {
    fits(t, await hub.cli(['call', 'echo', 'count=five']), { status: 1, stderr: /"count" must be integer/ });
    fits(t, await hub.cli(['call', 'none', '--json']), { status: 1, stdout: /"code": "TOOL_NOT_FOUND"/ });
    fits(t, await hub.cli(['call', 'echo', '{text:hi}']), { status: 2, stderr: /key=value is safer/ });
    fits(t, await hub.cli(['call', 'echo', 'words']), {
      status: 2,
      stderr: /not key=value. This tool takes text=/,
    });
  });

  await t.test('status and tools', async (t) => {
    fits(t, (await hub.cli(['status'])).stdout, new RegExp(`Port +${hub.port} \\(locked by --port\\)`));
    t.match((await hub.cli(['tools'])).stdout, /^echo +provider +Repeats \\u001b\[31mall$/m);
    const listed = JSON.parse((await hub.cli(['tools', '--json', '--url', `localhost:${hub.port}`])).stdout);
    t.strictSame(listed.find(({ name }: { name: string }) => name === 'echo').schema, schema);
    fits(t, await hub.cli(['status'], { env: { MCP_HUB_TOKEN: 'wrong' } }), {
      status: 1,
      stderr: /refused.*--home/,
    });
  });

  await t.test('options may stand before the command', async (t) => {
    const home = ['--home', hub.home];
    fits(t, await run([...home, 'status']), { status: 0, stdout: containing(`${hub.port}`) });
    fits(t, await run([`--home=${hub.home}`, 'call', 'say', 'text=a=b']), { status: 0, stdout: /^a=b\n$/ });
    fits(t, await run(['--json', 'server', ...home, 'list']), { status: 0, stdout: /^\[\]\n$/ });
    fits(t, await run(['--url', 'tools', 'statsu']), {
      status: 2,
      stderr: /'statsu'[^]*Did you mean status/,
    });
    fits(t, await run(['--hme', hub.home, 'status']), { status: 2, stderr: /unknown option '--hme'/ });
    fits(t, await run(['--port', '5006']), { status: 2, stderr: /^Usage: mcp-hub[^]*start/ });
  });

  await t.test('a port in use is one clear message', async (t) => {
    for (const engine of ENGINES) {
      const second = await run([
        'start',
        '--port',
        `${hub.port}`,
        '--home',
        temporaryFolder(t),
        '--engine',
        engine,
      ]);
      fits(t, second, { status: 1, stderr: /^Port \d+ is already in use.*another port\.\n$/ });
    }
  });

  await t.test('watch follows calls until the hub goes', async (t) => {
    const watchers = [[], ['--json']].map((flags) => new Command(['watch', '--home', hub.home, ...flags]));
    await eventually(() => watchers.every(({ stderr }) => stderr.includes('Watching')));
    await provider.call('say', { text: 'hello' });
    await eventually(() => watchers.every(({ stdout }) => stdout.includes('completed')));
    await hub.stop();
    t.strictSame(await Promise.all(watchers.map(({ exited }) => exited)), [1, 1]);
    t.match(watchers[0]!.stdout, /started say \{"text":"hello"\}[^]*completed "hello"/);
    t.equal(JSON.parse(watchers[1]!.stdout.split('\n')[0]!).type, 'tool_execution_started');
  });
});

await t.test('a first start lists and rolls dice at once', async (t) => {
  const hub = await startHub(t, { home: join(temporaryFolder(t), 'new') });
  t.strictSame((await (await hub.guest([])).toolNames()).toSorted(), ['current_time', 'roll_dice', 'sheet']);
  fits(t, await hub.cli(['call', 'roll_dice', 'notation=2d6']), { status: 0, stdout: /"total": \d+/ });
});

await t.test('a hub that is not running', async (t) => {
  const home = temporaryFolder(t);
  const expected = { status: 1, stdout: /^$/, stderr: /^The hub is not running.*"mcp-hub start".*\n$/ };
  fits(t, await run(['status', '--home', home]), expected);
  fits(t, await run(['tools', '--home', home, '--url', `ws://127.0.0.1:${await freePort()}`]), expected);
});

await t.test('wrong usage and a bad config exit 2', async (t) => {
  const home = temporaryFolder(t);
  fits(t, await run(['start', '--home', home, '--port', 'many']), {
    status: 2,
    stderr: /--port "many" must be a whole/,
  });
  fits(t, await run(['start', '--home', home, '--host', 'localhost:5005']), { status: 2, stderr: /no port/ });
  fits(t, await run(['strat']), { status: 2, stderr: /Did you mean start/ });
  writeFileSync(join(home, 'config.json'), '{\n  "prot": 5005\n}');
  fits(t, await run(['start', '--home', home]), {
    status: 2,
    stderr: /line 2.*"prot" is not a setting.*port/,
  });
  fits(t, await run(['call', '--help']), { status: 0, stdout: /Examples:\n {2}mcp-hub call roll_dice/ });
});
