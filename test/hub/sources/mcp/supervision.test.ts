import t from 'tap';
import { fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MOCK_STDIO, MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

await t.test('each broken server fails alone, and says why', async (t) => {
  const good = new MockProgram(t);
  const dying = new MockProgram(t, { dieSaying: 'No database here' });
  const { hub, member, reaches } = await hubWithServers(t, {
    absent: { command: 'uvx', args: ['some-server'], env: { PATH: good.folder } },
    lost: good.entry({ cwd: `${good.folder}/gone` }),
    dying: dying.entry(),
    off: good.entry({ disabled: true }),
    nonsense: 7,
    refusing: new MockProgram(t, { refusal: 'No licence' }).entry(),
    itself: new MockProgram(t, { refusal: 'A hub cannot be its own upstream.' }).entry(),
    good: good.entry(),
  });
  t.match((await reaches('absent', 'failed')).cause, /"uvx" was not found.*docs\.astral\.sh/);
  t.match((await reaches('lost', 'failed')).cause, /folder .*gone does not exist/);
  t.match((await reaches('refusing', 'retrying')).cause, /No licence/);
  t.match((await reaches('itself', 'failed')).cause, /its own upstream/);
  t.ok((await reaches('nonsense', 'failed')).cause);
  t.match((await reaches('off', 'disabled')).cause, /server enable off/);
  const retrying = await reaches('dying', 'retrying', ({ nextTryAt }) => nextTryAt);
  t.match(retrying.cause, /exited with code 1[^]*No database here/);
  await hub.logged(/No database here/);
  t.equal(textOf(await member.call('good__echo', { n: 1 })), '{"n":1}');
  t.equal(good.pids.length, 1);

  dying.behave({});
  t.ok(await reaches('dying', 'ready'), 'it comes up once it can');
});

await t.test(
  'a slow start delays nothing else, and makes one child whatever happens meanwhile',
  async (t) => {
    const slow = new MockProgram(t, { waitFor: 'go' });
    const quick = new MockProgram(t);
    const { member, reaches, configure } = await hubWithServers(t, { slow: slow.entry() });
    const calls = Array.from({ length: 20 }, (_, n) => member.call('slow__echo', { n }));
    t.match((await reaches('slow', 'starting', ({ cause }) => cause)).cause, /Downloading/);
    await configure({ quick: quick.entry(), slow: slow.entry({ timeoutMs: 50_000 }) });
    t.equal(textOf(await member.call('quick__echo', {})), '{}');
    t.equal((await member.call('other__echo')).error.code, 'TOOL_NOT_FOUND', 'only its own names wait');
    slow.release();
    t.same(
      (await Promise.all(calls)).map(textOf),
      calls.map((_, n) => `{"n":${n}}`),
    );
    t.equal(slow.pids.length, 1);
  },
);

await t.test('a crash fails running calls, and later ones wait for the restart', async (t) => {
  const program = new MockProgram(t);
  const { hub, member, reaches, begin } = await hubWithServers(t, { mock: program.entry() });
  await reaches('mock', 'ready');
  const watcher = await hub.member();
  program.behave({ waitFor: 'go' });
  const hanging = begin('mock__hang');
  const crashed = await member.call('mock__crash', { saying: 'Out of cheese' });
  for (const { error } of [crashed, await hanging.ending])
    fits(t, error, { code: 'PROVIDER_GONE', message: /exited with code 3[^]*Out of cheese/ });

  const waiting = member.call('mock__info');
  const late = await member.call('mock__echo', {}, { timeoutMs: 50 });
  fits(t, late.error, { code: 'TIMEOUT', message: /did not start.*exited with code 3/ });
  program.release();
  const { pid, received } = JSON.parse(textOf(await waiting));
  t.equal(pid, program.pids[1]);
  const called = received
    .filter(({ method }: any) => method === 'tools/call')
    .map(({ params }: any) => params.name);
  t.same(called, ['info'], 'no call is run twice, nor after its timeout');
  t.same(
    (await watcher.takeAll()).filter(({ type }) => /registered/.test(type)),
    [],
    'its tools stayed',
  );
  await hub.logged(/exited with code 3/);
  t.notMatch(hub.stdout, /Out of cheese/, 'output that may quote arguments stays out of the log');
});

await t.test('a program that never answers is ended and tried again', async (t) => {
  const mute = new MockProgram(t, { waitFor: 'go' });
  const { reaches } = await hubWithServers(t, { mute: mute.entry() }, { serverStartTimeoutMs: 700 });
  t.match((await reaches('mute', 'retrying')).cause, /did not answer within 0.7 s/);
  await eventually(() => mute.pids.length > 1);
  t.notOk(mute.livePids.includes(mute.pids[0]!));
});

const needsShell = { skip: process.platform === 'win32' && 'needs sh and signals' };
for (const ending of ['SIGTERM', 'SIGKILL', 'removal'] as const) {
  await t.test(
    `no process is left after ${ending}, even behind "sh -c" and deaf to SIGTERM`,
    needsShell,
    async (t) => {
      const program = new MockProgram(t, { stubborn: true });
      const entry = program.entry({
        command: 'sh',
        args: ['-c', '"$0" "$1"; true', process.execPath, MOCK_STDIO],
      });
      const { hub, reaches, configure } = await hubWithServers(t, { mock: entry });
      await reaches('mock', 'ready');
      t.equal(program.livePids.length, 2);
      await (ending === 'removal' ? configure({}) : hub.stop(ending));
      await eventually(() => program.livePids.length === 0);
    },
  );
}
