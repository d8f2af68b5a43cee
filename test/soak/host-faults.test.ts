import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, watch } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../support/fits.js';
import { BIN, cleanEnvironment, startHub, temporaryFolder, type Scope } from '../support/hub.js';
import { writeFiles } from '../support/modules.js';
import { Peer } from '../support/peer.js';
import { freePort } from '../support/ports.js';
import { eventually } from '../support/wait.js';
import { CAPPED, MiB, probe } from './probe.js';

const POSIX = { skip: process.platform === 'win32' && 'needs a POSIX shell' };
const TOKEN = 'a-token-for-the-host-fault-tests-only';
const configText = (logLevel: string, commentBytes: number) =>
  `// ${'x'.repeat(commentBytes)}\n{ "logLevel": "${logLevel}" }\n`;
const readConfig = (home: string) => readFileSync(join(home, 'config.json'), 'utf8');

t.setTimeout(180_000);

/** Starts a hub through `script`, in which "$@" is the command. Its log cannot be relied on for the port. */
async function startThroughShell(scope: Scope, script: string) {
  const home = temporaryFolder(scope);
  const port = await freePort();
  writeFiles(home, { 'config.json': configText('info', 100_000), 'tools/none.txt': '' });
  const command = [process.execPath, BIN, 'start', '--home', home, '--port', String(port)];
  const env = cleanEnvironment({ MCP_HUB_TOKEN: TOKEN });
  const child = spawn('sh', ['-c', script, 'sh', ...command], { cwd: home, env, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const stop = async () => (child.kill(), (await exited)[0]);
  scope.teardown(stop);
  await eventually(
    () => fetch(`http://127.0.0.1:${port}/healthz`).catch(() => undefined),
    'the hub to listen',
  );
  const member = new Peer(`ws://127.0.0.1:${port}`, [], { headers: { authorization: `Bearer ${TOKEN}` } });
  await member.next('welcome');
  await member.request('subscribe', { events: [] });
  return { home, member, stop };
}

/** Makes calls that each leave a log line of about 300 bytes, then one that has to work. */
async function logAndCall(member: Peer, lines: number) {
  const name = 'n'.repeat(100);
  for (let sent = 0; sent < lines; sent += 1000) {
    for (let n = 0; n < 1000; n++) member.send('execute_tool', { executionId: name, name });
    await member.takeAll();
  }
  await member.provide('echo', (args) => args);
  return (await member.call('echo', { alive: true })).result;
}

await t.test('SIGKILL during a config write leaves the old file or the new one', async (t) => {
  const home = temporaryFolder(t);
  const [before, after] = [configText('info', 4 * MiB), configText('warn', 4 * MiB)];
  const hasDraft = () => readdirSync(home).some((name) => /^config\.json.*\.tmp$/.test(name));
  writeFiles(home, { 'tools/none.txt': '' });
  // The write takes milliseconds, so the kill may come late. A draft left behind shows that it did not.
  for (let tries = 0; tries < 20 && !hasDraft(); tries++) {
    rmSync(join(home, 'config.json.lock'), { force: true });
    const hub = await startHub(t, { home, config: before });
    const member = await hub.member([]);
    const watcher = watch(
      home,
      (_, name) => /^config\.json(?!\.lock)/.test(name ?? '') && hub.process.kill('SIGKILL'),
    );
    member.send('change_settings', { logLevel: 'warn' });
    await hub.exited;
    watcher.close();
    t.ok([before, after].includes(readConfig(home)));
  }
  t.ok(hasDraft(), 'a kill fell inside the write');

  const member = await (await startHub(t, { home })).member([]);
  fits(t, await member.request('change_settings', { logLevel: 'debug' }), { type: 'status' });
  t.ok(readConfig(home) === configText('debug', 4 * MiB), 'the next hub can save');
});

await t.test('on a full disk a save fails clearly, and the hub goes on', POSIX, async (t) => {
  const { home, member, stop } = await startThroughShell(t, 'ulimit -f 16 && exec "$@" > log.txt');
  t.same(await logAndCall(member, 1000), { alive: true });
  const { error } = await member.request('change_settings', { logLevel: 'warn' });
  fits(t, error, { message: /Could not save .*config\.json.*disk has room/ });
  t.ok(readConfig(home) === configText('info', 100_000), 'the file is as it was');
  fits(t, await member.request('get_status'), { data: { logLevel: 'info' } });
  t.equal(await stop(), 0);
});

const FULL_DEVICE = { skip: !existsSync('/dev/full') && 'needs /dev/full' };
await t.test('a log that cannot be written from the start does not stop the hub', FULL_DEVICE, async (t) => {
  const { member, stop } = await startThroughShell(t, 'exec "$@" > /dev/full');
  t.same(await logAndCall(member, 1000), { alive: true });
  t.equal(await stop(), 0);
});

await t.test('a closed log pipe does not stop the hub', async (t) => {
  const hub = await startHub(t);
  hub.process.stdout!.destroy();
  t.same(await logAndCall(await hub.member([]), 1000), { alive: true });
  t.equal(hub.stderr, '');
});

const PIPES_BLOCK = { skip: process.platform === 'win32' && 'Node writes to pipes synchronously there' };
await t.test('an unread log pipe costs lines, not memory, and the loss is told', PIPES_BLOCK, async (t) => {
  const hub = await startHub(t, { env: CAPPED });
  const member = await hub.member([]);
  hub.process.stdout!.pause();
  await logAndCall(member, 70_000);
  const whenFull = await probe(hub);
  t.same(await logAndCall(member, 40_000), { alive: true });
  t.ok((await probe(hub)).heldBytes - whenFull.heldBytes < 4 * MiB);
  hub.process.stdout!.resume();
  await eventually(async () => (await member.call('echo')) && hub.stdout.includes('Log lines were dropped'));
});
