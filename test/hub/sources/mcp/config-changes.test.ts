import t from 'tap';
import { fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MOCK_STDIO, MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const tools = ['search', 'info', 'hang'].map((name) => ({ name, inputSchema: { type: 'object' } }));
const one = new MockProgram(t, { tools });
const two = new MockProgram(t, { tools });
const { hub, member, status, reaches, configure, begin } = await hubWithServers(t, {
  one: one.entry(),
  two: two.entry(),
});
const pidBehind = async (tool: string) => JSON.parse(textOf(await member.call(tool))).pid;
const listed = async (name: string) =>
  (await member.request('list_tools')).data.tools.find((tool: any) => tool.name === name);
const serverTools = async () =>
  (await member.request('list_tools')).data.tools
    .filter(({ source }: any) => source.startsWith('server:'))
    .map(({ name }: any) => name)
    .sort();
await reaches('one', 'ready');
await reaches('two', 'ready');

await t.test('prefix, filters and timeout apply without a restart', async (t) => {
  await configure({
    one: one.entry({ prefix: 'first', includeTools: ['search', 'hang', 'serach'], timeoutMs: 50 }),
    two: two.entry({ excludeTools: ['hang'] }),
  });
  t.same(await serverTools(), ['first__hang', 'first__search', 'two__info', 'two__search']);
  fits(t, (await status('one')).warnings, [/"serach", which this server does not have/]);
  t.equal((await member.call('first__hang')).error.code, 'TIMEOUT');
  t.equal((await member.call('two__hang')).error.code, 'TOOL_NOT_FOUND');
  t.same([one.pids.length, two.pids.length], [1, 1]);
});

await t.test("a filter takes the hub's name for a tool, and any letter case", async (t) => {
  await configure({
    one: one.entry({ includeTools: ['one__search', 'HANG'] }),
    two: two.entry({ excludeTools: ['Two__search', 'Hang'] }),
  });
  t.same(await serverTools(), ['one__hang', 'one__search', 'two__info']);
  t.same((await status('two')).warnings, []);
});

await t.test('without prefixes the first in the config wins, and the loser is told', async (t) => {
  await configure({ one: one.entry({ prefix: '' }), two: two.entry({ prefix: '' }) });
  t.equal(await pidBehind('info'), one.pids[0]);
  fits(t, await status('two'), {
    toolCount: 0,
    warnings: ['search', 'info', 'hang'].map((name) => new RegExp(`"${name}" is hidden .* server:one`)),
  });
  await configure({ two: two.entry({ prefix: '' }), one: one.entry({ prefix: '' }) });
  t.equal(await pidBehind('info'), two.pids[0]);
  t.same((await status('two')).warnings, []);
  await hub.logged(({ server, msg }) => server === 'one' && /hidden .* server:two/.test(msg));
});

await t.test(
  'a changed variable restarts that server alone, and its tools keep their revision',
  async (t) => {
    await configure({ one: one.entry(), two: two.entry() });
    const { revision } = await listed('one__info');
    const running = begin('one__hang');
    await configure({ one: one.entry({ env: { MODE: 'b' } }), two: two.entry() });
    fits(t, (await running.ending).error, { code: 'PROVIDER_GONE', message: /restarted/ });
    t.equal(await pidBehind('one__info'), one.pids[1]);
    t.same(one.livePids, [one.pids[1]]);
    t.equal(two.pids.length, 1);
    t.equal((await listed('one__info')).revision, revision);

    await configure({ one: one.entry({ args: [MOCK_STDIO, 'other'] }), two: two.entry() });
    t.equal(
      (await member.call('one__info', {}, { revision })).error.code,
      'TOOL_NOT_FOUND',
      'a new command is a new tool',
    );
    t.equal(await pidBehind('one__info'), one.pids[2]);
  },
);

await t.test('a server that is removed and added again has one child', async (t) => {
  await configure({ two: two.entry() });
  t.same(await serverTools(), ['two__hang', 'two__info', 'two__search']);
  await configure({ one: one.entry(), two: two.entry() });
  const pid = await pidBehind('one__info');
  t.same(one.livePids, [pid]);
});

await t.test('disabling ends the child and takes its tools', async (t) => {
  await configure({ one: one.entry({ disabled: true }), two: two.entry({ disabled: true }) });
  t.same(await serverTools(), []);
  await eventually(() => one.livePids.length + two.livePids.length === 0);
});
