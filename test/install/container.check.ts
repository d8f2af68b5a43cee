// Checks the built image. .ci/container runs this, with the name of a buildah container in CONTAINER.
import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { containing, fits } from '../support/fits.js';
import { Peer } from '../support/peer.js';
import { eventually } from '../support/wait.js';
import { outputOf, Program } from './programs.js';

t.setTimeout(8 * 60_000);

const container = process.env.CONTAINER!;
const { config: image } = JSON.parse(await outputOf(['buildah', 'inspect', container])).Docker;
const inContainer = (command: string[], ...flags: string[]) => [
  'buildah',
  'run',
  ...flags,
  container,
  '--',
  ...command,
];
/** As "docker exec" would. */
const exec = (...command: string[]) => outputOf(inContainer(command));

/** Not 127.0.0.1, where a hub that listened on loopback alone would answer too. */
const ADDRESS = 'ws://127.0.0.2:5005';

/** The process ids of a process and all that descend from it. */
function family(pid: number): number[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return [pid, ...children.map(Number).flatMap(family)];
}

function commandOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
  } catch {
    return '';
  }
}

await t.test('it runs as a plain user, with its home in a volume', async (t) => {
  t.equal(await exec('id', '-un'), 'node');
  t.same(Object.keys(image.Volumes), ['/data']);
  await t.rejects(exec('touch', '/opt/mcp-hub/dist/cli.cjs'), /Permission denied/);
});

await t.test('it has the same build as a checkout', async (t) => {
  const digests = 'sha256sum dist/*.js dist/*.cjs dist/*.json dist/source-stamp';
  t.equal(
    await exec('sh', '-c', `cd /opt/mcp-hub && ${digests}`),
    await outputOf(['sh', '-c', digests], { cwd: packagePath('.') }),
  );
});

await t.test('the hub, started as Docker starts it', async (t) => {
  const [, ...healthCheck] = image.Healthcheck.Test;
  await t.rejects(exec(...healthCheck), /ECONNREFUSED/, 'unhealthy before the start');

  const mcpServers = {
    memory: { command: 'npx', args: ['--offline', '-y', '@modelcontextprotocol/server-memory'] },
    snake: { command: 'uvx', args: ['--offline', '--from', '/data/snake-1-py3-none-any.whl', 'snake'] },
  };
  await exec('python3', '-c', readFileSync(packagePath('test/install/fixtures/make_wheel.py'), 'utf8'));
  await exec(
    'node',
    '-e',
    'fs.writeFileSync("config.json", process.argv[1])',
    JSON.stringify({ mcpServers }),
  );

  const hub = new Program(inContainer([...image.Entrypoint, ...image.Cmd]));
  t.teardown(() => void hub.process.kill());
  const [, code] = await hub.printed(/"pairingCode":"([^"]+)"/);
  fits(t, hub.stdout, containing('"engine":"uws"'));
  await t.resolves(exec(...healthCheck), 'healthy');

  const refusal = await new Peer('ws://127.0.0.1:5005').closed;
  fits(
    t,
    refusal,
    { code: 4401, reason: containing('docker exec mcp-hub mcp-hub token') },
    'even loopback needs the token',
  );
  const member = new Peer(ADDRESS, ['mcp-hub', `pair.${code}`]);
  t.teardown(() => member.socket.terminate());
  t.equal((await member.next('welcome')).data.token, await exec('mcp-hub', 'token'));
  fits(t, await member.request('change_settings', { port: 5006 }), { error: { code: 'SETTING_LOCKED' } });

  fits(t, await member.call('roll_dice', { notation: '3d1+4' }), { result: { total: 7 } });
  fits(t, JSON.parse(await exec('mcp-hub', 'call', 'roll_dice', 'notation=2d1', '--json')), { total: 2 });

  await eventually(async () => {
    const names = await member.toolNames();
    return names.includes('memory__read_graph') && names.includes('snake__where');
  }, 'the npx and uvx servers').catch((error) => t.fail(`${error}\n${hub.stdout}`));
  fits(t, await member.call('memory__read_graph'), { result: { content: [{ text: /entities/ }] } });
  fits(t, await member.call('snake__where'), { result: { content: [{ text: /^\/data\/.cache\/uv/ }] } });

  // "docker stop" sends SIGTERM to the first process alone.
  const processes = family(hub.process.pid!);
  process.kill(
    processes.find((pid) => /^(\S*\/)?tini /.test(commandOf(pid)))!,
    'SIGTERM',
  );
  t.equal(await hub.exited, 0);
  fits(t, await member.closed, { code: 1001 });
  t.same(processes.map(commandOf).filter(Boolean), [], 'no process is left');
  const records = hub.stdout.trim().split('\n');
  t.equal(records.map((line) => JSON.parse(line)).at(-1).msg, 'Stopped.', 'the log is JSON to its end');
});

await t.test("the protocol suite passes on the image's build, Node and uWebSockets.js", async (t) => {
  const folder = 'build/test/hub/doors/ws';
  const suite = readdirSync(packagePath(folder)).filter((name) => name.endsWith('.test.js'));
  t.ok(suite.length > 0);
  const flags = [
    ...['build', 'docs', 'test'].map((name) => `--volume=${packagePath(name)}:/opt/mcp-hub/${name}:ro`),
    // One folder up, so that only what the image lacks, such as tap, comes from the checkout.
    `--volume=${packagePath('node_modules')}:/opt/node_modules:ro`,
    '--env=EXPECT_ENGINE=uws',
    '--env=TAP_TIMEOUT=180',
  ];
  for (const name of suite) {
    const output = await outputOf(inContainer(['node', `/opt/mcp-hub/${folder}/${name}`], ...flags));
    t.match(output, /^# \{ total: \d+, pass: \d+/m, name);
  }
});
