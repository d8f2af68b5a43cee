import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../../support/fits.js';
import { moduleSource, startWithModules, writeFiles } from '../../../support/modules.js';
import { isRunning } from '../../../support/processes.js';
import { eventually } from '../../../support/wait.js';

const { hub, folder, caller } = await startWithModules(
  t,
  {
    'bystander.js': moduleSource('bystander', '() => process.pid'),
    'run.js': moduleSource(
      'run',
      '({ code }, { signal, progress }) => eval(code)',
      `const fs = require('fs');
       const jobs = [];
       const work = () => jobs.splice(0).forEach((job) => { throw new Error('Bad job: ' + job); });
       const atLoad = new (require('events'))().on('go', require('async_hooks').AsyncResource.bind(() => setTimeout(work)));
       const pause = () => new Promise((resolve) => setTimeout(resolve, 10));
       const until = async (file) => { while (!fs.existsSync(file)) await pause(); return file; };
       const nap = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);`,
    ),
  },
  { config: { limits: { maxModuleMemoryBytes: 256 * 2 ** 20, moduleIdleMs: 600_000 } } },
);
const run = (code: string, fields = {}) => caller.call('run', { code }, fields);
const bystanderPid = (await caller.call('bystander')).result;

/** Resolves once the code is running. */
async function begin(code: string, fields = {}) {
  const ending = run(`progress(process.pid); ${code}`, fields);
  const { executionId, message } = (await caller.next('tool_execution_status')).data;
  return { ending, pid: Number(message), cancel: () => caller.send('cancel_execution', { executionId }) };
}

const CRASHES: Record<string, [code: string, message: RegExp]> = {
  exits: ['process.exit(7)', /run\.js exited with status 7/],
  'throws from a timer': ['new Promise(() => setTimeout(() => { throw new Error("late"); }))', /^late$/],
  'leaves a rejection unhandled': ['Promise.reject(new Error("loose")); new Promise(() => {})', /^loose$/],
  'fills the heap': ['for (const all = []; ; ) all.push(Array(3e7).fill(1.5))', /256 MiB of memory/],
  'fills buffers': ['const all = Array.from({ length: 6 }, () => Buffer.alloc(5e7, 1)); nap()', /256 MiB/],
};
for (const [what, [code, message]] of Object.entries(CRASHES)) {
  await t.test(`a module that ${what} fails its call and works on the next`, async (t) => {
    fits(t, await run(code), { error: { code: 'TOOL_EXECUTION_FAILED', message } });
    fits(t, await run('1'), { result: 1 });
  });
}

const BLOCKS = {
  loops: 'for (;;);',
  'loops after an await': 'pause().then(() => { for (;;); })',
  'blocks in a native call': 'require("crypto").pbkdf2Sync("a", "b", 2e9, 64, "sha512")',
};
for (const [what, code] of Object.entries(BLOCKS)) {
  await t.test(`a module that ${what} is ended once its call has timed out`, async (t) => {
    const { result: pid } = await run('process.pid');
    fits(t, await run(code, { timeoutMs: 1000 }), { error: { code: 'TIMEOUT' } });
    fits(t, await run('1'), { result: 1 });
    await eventually(() => !isRunning(pid));
  });
}

await t.test('a module that loops between calls is replaced', async (t) => {
  await run('setTimeout(() => { fs.writeFileSync("looping", ""); nap(); }, 20); 0');
  await eventually(() => existsSync(join(folder, 'looping')));
  fits(t, await run('1'), { result: 1 });
});

await t.test('calls before and behind a crash get their results, and run once', async (t) => {
  const counted = 'fs.appendFileSync("runs", "x"); Promise.resolve(fs.statSync("runs").size)';
  const endings = await Promise.all(
    [counted, 'process.kill(process.pid, 9)', counted].map((code) => run(code)),
  );
  fits(t, endings, [{ result: 1 }, { error: { code: 'TOOL_EXECUTION_FAILED' } }, { result: 2 }]);
});

await t.test("one call's uncaught error spares the call beside it", async (t) => {
  const beside = await begin('until("first")');
  fits(t, await run(CRASHES['throws from a timer']![0]), { error: { message: 'late' } });
  writeFiles(folder, { first: '' });
  fits(t, await beside.ending, { result: 'first' });
  await eventually(() => !isRunning(beside.pid));
});

await t.test('an abort listener that throws spares the call beside it', async (t) => {
  const beside = await begin('until("second")');
  const faulty = await begin('signal.onabort = () => { throw new Error("rude"); }; new Promise(() => {})');
  faulty.cancel();
  await eventually(async () => (await run('process.pid')).result !== beside.pid);
  writeFiles(folder, { second: '' });
  fits(t, await beside.ending, { result: 'second' });
});

await t.test('a timeout behind a long synchronous call does not end that call', async (t) => {
  const busy = await begin('while (!fs.existsSync("third")) nap(10); "finished"');
  // The busy process is passed over once it has ignored a cancel for a while.
  const { result: otherPid } = await eventually(async () => {
    const ending = await run('process.pid', { timeoutMs: 500 });
    return ending.result && ending;
  });
  t.not(otherPid, busy.pid);
  writeFiles(folder, { third: '' });
  fits(t, await busy.ending, { result: 'finished' });
});

await t.test('a call that is stuck behind a cancelled loop is told so once that has timed out', async (t) => {
  const beside = await begin('until("never")');
  (await begin('nap()', { timeoutMs: 1000 })).cancel();
  fits(t, await beside.ending, { error: { message: /stuck in another call/ } });
});

const TIMERS = {
  'at load': ['', 'atLoad.emit("go");'],
  "in a guest's call": ['setInterval(work, 10);', ''],
};
for (const [when, [setUp, trigger]] of Object.entries(TIMERS)) {
  await t.test(`a timer made ${when} does not show a guest what a member sent`, async (t) => {
    const guests = await begin(`${setUp} new Promise(() => {})`);
    const member = await hub.member([]);
    await member.call('run', { code: `jobs.push("a secret"); ${trigger} 1` });
    const { error } = await guests.ending;
    t.match(error.message, /run\.js threw an error that nothing caught, in line 3/);
    t.notMatch(error.message + hub.stdout + hub.stderr, /a secret/);
  });
}

/** Writes half, blocks until the test lets it go on, and writes the rest. */
const writeInHalves = (name: string) =>
  `fs.writeFileSync("${name}", "half"); while (!fs.existsSync("${name}.go")) nap(10); fs.appendFileSync("${name}", " and half")`;
async function finishWriting(name: string) {
  writeFiles(folder, { [`${name}.go`]: '' });
  await eventually(() => readFileSync(join(folder, name), 'utf8') === 'half and half');
}

await t.test('a cancelled call finishes its blocking work, and new calls go round it', async (t) => {
  const writing = await begin(writeInHalves('cancelled'));
  writing.cancel();
  fits(t, await writing.ending, { error: { code: 'CANCELLED' } });
  t.not((await run('process.pid')).result, writing.pid);
  await finishWriting('cancelled');
  await eventually(() => !isRunning(writing.pid));
});

await t.test('so does one that blocks in its abort listener after its caller has left', async (t) => {
  const leaver = await hub.guest([]);
  const code = `signal.onabort = () => { ${writeInHalves('left')} }; progress(process.pid); new Promise(() => {})`;
  leaver.send('execute_tool', { executionId: 'leaving', name: 'run', args: { code } });
  const pid = Number((await leaver.next('tool_execution_status')).data.message);
  leaver.socket.close();
  await eventually(() => existsSync(join(folder, 'left')));
  t.not((await run('process.pid')).result, pid);
  await finishWriting('left');
});

await t.test('a cancelled loop is ended when it would have timed out', async (t) => {
  await run('1');
  const looping = await begin('nap()', { timeoutMs: 1000 });
  looping.cancel();
  await eventually(() => !isRunning(looping.pid));
  fits(t, await run('1'), { result: 1 });
});

await t.test('the other module noticed none of this', async (t) => {
  t.equal((await caller.call('bystander')).result, bystanderPid);
});
