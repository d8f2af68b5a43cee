import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../support/fits.js';
import { BIN, cleanEnvironment, ENGINES, startHub, temporaryFolder } from '../support/hub.js';
import { eventually } from '../support/wait.js';

const posix = { skip: process.platform === 'win32' && 'Windows cannot send these signals' };

for (const engine of ENGINES) {
  await t.test(`${engine}: running calls may finish, and new ones are refused`, posix, async (t) => {
    const hub = await startHub(t, { engine });
    const [provider, caller] = [await hub.guest([]), await hub.guest([])];
    await provider.provide('work');
    const running = caller.call('work', {}, { executionId: 'running' });
    await provider.next('execute_tool');
    hub.process.kill('SIGINT');
    await hub.logged(/Stopping/);
    hub.process.kill('SIGINT');
    fits(t, (await caller.call('work')).error, { code: 'SERVER_ERROR', message: /shutting down/ });
    provider.send('tool_execution_completed', { executionId: 'running', result: 'x'.repeat(1_000_000) });

    t.equal((await running).result.length, 1_000_000);
    t.equal((await caller.closed).code, 1001);
    t.equal(await hub.exited, 0);
    fits(t, hub.records.at(-1), { msg: 'Stopped.' });
    t.notOk(existsSync(join(hub.home, 'address')));
  });

  await t.test(`${engine}: calls that outlast the grace period fail`, posix, async (t) => {
    const hub = await startHub(t, { engine, config: { limits: { shutdownGraceMs: 100 } } });
    const [provider, caller] = [await hub.guest([]), await hub.guest([])];
    await provider.provide('stuck');
    const call = caller.call('stuck');
    await provider.next('execute_tool');
    t.equal(await hub.stop('SIGTERM'), 0);
    t.equal((await call).error.code, 'SERVER_ERROR');
    t.ok(await provider.next('cancel_execution'));
    t.ok(hub.records.some(({ tool, outcome }) => tool === 'stuck' && outcome === 'SERVER_ERROR'));
  });
}

await t.test('a forked hub stops when its parent lets go', async (t) => {
  const home = temporaryFolder(t);
  const child = fork(BIN, ['start', '--port', '0', '--home', home], {
    env: cleanEnvironment(),
    execArgv: [],
    silent: true,
  });
  await eventually(() => existsSync(join(home, 'address')));
  child.disconnect();
  t.strictSame(await once(child, 'exit'), [0, null]);
});
