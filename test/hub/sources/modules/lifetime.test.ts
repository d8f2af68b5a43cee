import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../../support/fits.js';
import { moduleSource, startWithModules, writeFiles } from '../../../support/modules.js';
import { isRunning } from '../../../support/processes.js';
import { eventually } from '../../../support/wait.js';

const POSIX = { skip: process.platform === 'win32' && 'needs signals and process groups' };
const NOTE_PID = 'require("fs").appendFileSync("pids", process.pid + " ");';
const WAIT_FOR_GO = `async (_, { progress }) => {
  progress(process.pid);
  while (!require('fs').existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 10));
  return 'old';
}`;

function notedPids(folder: string) {
  const path = join(folder, 'pids');
  return existsSync(path) ? readFileSync(path, 'utf8').split(' ').filter(Boolean).map(Number) : [];
}

await t.test('a file is loaded, reloaded and removed as it changes', async (t) => {
  const { hub, folder, caller } = await startWithModules(t, {});
  const watcher = await hub.guest(['tool_registered', 'tool_unregistered']);
  writeFiles(folder, { 'a.js': moduleSource('a', WAIT_FOR_GO) });
  await watcher.next('tool_registered');
  const running = caller.call('a');
  const oldPid = Number((await caller.next('tool_execution_status')).data.message);

  writeFiles(folder, { 'a.js': moduleSource('renamed', '() => "new"') });
  fits(t, await watcher.next('tool_unregistered'), { data: { name: 'a' } });
  fits(t, await watcher.next('tool_registered'), { data: { name: 'renamed' } });
  fits(t, await caller.call('renamed'), { result: 'new' });
  writeFiles(folder, { go: '' });
  fits(t, await running, { result: 'old' }, 'a running call finishes on its own version');
  await eventually(() => !isRunning(oldPid));

  writeFiles(folder, { 'a.js': moduleSource('renamed', '() => "newer"') });
  await eventually(async () => (await caller.call('renamed')).result === 'newer');
  t.same(await watcher.takeAll(), [], 'new code behind the same definition is not announced');

  writeFiles(folder, { 'a.js': moduleSource('renamed', '() => require("late")', 'require("late");') });
  await watcher.next('tool_unregistered');
  writeFiles(folder, { 'node_modules/late/index.js': 'module.exports = 5;', 'package-lock.json': '{}' });
  await watcher.next('tool_registered');
  fits(t, await caller.call('renamed'), { result: 5 }, 'installing a package loads the module again');

  rmSync(join(folder, 'a.js'));
  await watcher.next('tool_unregistered');
  fits(t, await caller.call('renamed'), { error: { code: 'TOOL_NOT_FOUND' } });
});

await t.test('a cancelled call outlasts idleness, an edit and the start of a stop', POSIX, async (t) => {
  const slow = WAIT_FOR_GO.replace("return 'old'", "require('fs').writeFileSync('done', '')");
  const config = { limits: { moduleIdleMs: 50, shutdownGraceMs: 30_000 } };
  const { hub, folder, caller } = await startWithModules(t, { 'a.js': moduleSource('a', slow) }, { config });
  const running = caller.call('a', {}, { executionId: 'slow' });
  await caller.next('tool_execution_status');
  caller.send('cancel_execution', { executionId: 'slow' });
  await running;
  writeFiles(folder, { 'a.js': moduleSource('a', '() => new Promise((done) => setTimeout(done, 1500, 2))') });
  await eventually(() => hub.stdout.split('tool module loaded').length > 2);
  fits(t, await caller.call('a'), { result: 2 });
  const exited = hub.stop();
  await hub.logged(/Stopping/);
  writeFiles(folder, { go: '' });
  t.equal(await exited, 0);
  t.ok(existsSync(join(folder, 'done')));
});

await t.test('a module that hangs at load is given up, and holds up no other', async (t) => {
  const { hub, folder, caller } = await startWithModules(
    t,
    { 'a.js': `${NOTE_PID} for (;;);`, 'b.js': moduleSource('b', '() => 1') },
    { config: { limits: { moduleLoadMs: 5000 } } },
  );
  fits(t, await caller.call('b'), { result: 1 });
  fits(t, await hub.logged(/moduleLoadMs/), { file: 'a.js', code: 'INVALID_HANDLER' });
  t.same(notedPids(folder).map(isRunning), [false]);
});

await t.test('an idle module keeps no process', async (t) => {
  const files = { 'a.js': moduleSource('a', '() => 1', `${NOTE_PID} setInterval(() => {}, 1000);`) };
  const { folder, caller } = await startWithModules(t, files, { config: { limits: { moduleIdleMs: 50 } } });
  for (const started of [2, 3]) {
    fits(t, await caller.call('a'), { result: 1 });
    t.equal(notedPids(folder).length, started);
    await eventually(() => !notedPids(folder).some(isRunning));
  }
});

await t.test('only the eight modules called last keep a process', async (t) => {
  const names = Array.from({ length: 10 }, (_, n) => `m${n}`);
  const files = Object.fromEntries(
    names.map((name) => [`${name}.js`, moduleSource(name, '() => process.pid')]),
  );
  const { caller } = await startWithModules(t, files, { config: { limits: { moduleIdleMs: 600_000 } } });
  const pids: number[] = [];
  for (const name of names) pids.push((await caller.call(name)).result);
  await eventually(() => !pids.slice(0, 2).some(isRunning));
  t.ok(pids.slice(2).every(isRunning));
});

for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
  await t.test(`nothing outlives a hub that gets ${signal}`, POSIX, async (t) => {
    const program = 'require("child_process").spawn("sleep", ["100"]).pid';
    const files = {
      'a.js': moduleSource(
        'a',
        `(_, { progress }) => { progress(process.pid + " " + ${program}); for (;;); }`,
      ),
    };
    const { hub, folder, caller } = await startWithModules(t, files, {
      config: { limits: { shutdownGraceMs: 50 } },
    });
    caller.send('execute_tool', { executionId: 'loop', name: 'a' });
    const inCall = (await caller.next('tool_execution_status')).data.message.split(' ').map(Number);
    writeFiles(folder, { 'b.js': `${NOTE_PID} for (;;);` });
    const pids = [...inCall, await eventually(() => notedPids(folder)[0])];
    t.same(pids.map(isRunning), [true, true, true]);
    await hub.stop(signal);
    await eventually(() => !pids.some(isRunning));
  });
}

await t.test('a running call survives a stop signal sent to every process', POSIX, async (t) => {
  const { hub, folder, caller } = await startWithModules(t, { 'a.js': moduleSource('a', WAIT_FOR_GO) });
  const running = caller.call('a');
  const pid = Number((await caller.next('tool_execution_status')).data.message);
  for (const signal of ['SIGINT', 'SIGTERM'] as const) process.kill(-pid, signal);
  const exited = hub.stop('SIGINT');
  await hub.logged(/Stopping/);
  writeFiles(folder, { go: '' });
  fits(t, await running, { result: 'old' });
  t.equal(await exited, 0);
});
