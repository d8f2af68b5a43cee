import { readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import fc from 'fast-check';
import t from 'tap';
import { Secrets } from '../../../../src/hub/sources/mcp/secrets.js';
import { fits } from '../../../support/fits.js';
import { temporaryFolder, type Scope, type TestHub } from '../../../support/hub.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { text } from '../../../support/servers/mock-core.js';
import { MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

/** Runs a hub until these servers are ready, and stops it. Returns its home folder. */
async function afterFirstRun(scope: Scope, servers: object, env = {}) {
  const { hub, reaches } = await hubWithServers(scope, servers, {}, { env });
  for (const name in servers) await reaches(name, 'ready');
  await hub.stop();
  return hub.home;
}

async function mcpClient(scope: Scope, hub: TestHub) {
  const client = new Client({ name: 'test', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${hub.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${hub.httpUrl}/mcp`), { requestInit }));
  scope.teardown(() => client.close());
  return client;
}

const listFiles = (home: string) =>
  readdirSync(join(home, 'server-lists')).map((file) => join(home, 'server-lists', file));

await t.test('a server that has run before offers its lists, and starts at the first need', async (t) => {
  const names = ['called', 'prompted', 'read', 'completed', 'warmed', 'restarted', 'edited'];
  const programs = Object.fromEntries(names.map((label) => [label, new MockProgram(t, { label })]));
  const servers = Object.fromEntries(names.map((name) => [name, programs[name]!.entry()]));
  const home = await afterFirstRun(t, servers);
  const { hub, member, status, reaches, configure } = await hubWithServers(t, servers, {}, { home });
  const client = await mcpClient(t, hub);
  const running = () => names.filter((name) => programs[name]!.pids.length > 1);

  fits(t, await status('called'), { state: 'idle', toolCount: 14, transport: 'stdio', cause: undefined });
  t.equal((await client.listTools()).tools.length, 14 * names.length);
  t.equal((await client.listPrompts()).prompts.length, names.length);
  t.equal((await client.listResources()).resources.length, 9 + names.length);
  t.equal((await client.listResourceTemplates()).resourceTemplates.length, names.length);
  t.equal((await member.call('called__unknown')).error.code, 'TOOL_NOT_FOUND');
  t.match((await hub.cli(['server', 'list'])).stdout, /called +idle +stdio +14/);
  const doctor = await hub.cli(['doctor']);
  t.match(doctor.stdout, /ok +Server "called" starts when needed, with 14 tools/);
  t.match((await hub.cli(['server', 'enable', 'called'])).stdout, /starts when needed.*called__echo/s);
  t.same(running(), []);

  const calls = Array.from({ length: 5 }, (_, n) => member.call('called__echo', { n }));
  t.same(
    (await Promise.all(calls)).map(textOf),
    calls.map((_, n) => `{"n":${n}}`),
  );
  const prompt = await client.getPrompt({ name: 'prompted__greet', arguments: { who: 'you' } });
  fits(t, prompt.messages, [{ content: { text: 'greet you from prompted' } }]);
  fits(t, (await client.readResource({ uri: 'read://own' })).contents, [{ text: 'read' }]);
  const ref = { type: 'ref/prompt', name: 'completed__greet' } as const;
  t.same((await client.complete({ ref, argument: { name: 'who', value: '' } })).completion.values, [
    'completed',
    'greet',
  ]);
  t.same(running(), names.slice(0, 4));

  t.equal((await member.request('warm_server', { name: 'warmed' })).type, 'servers');
  await member.request('warm_server', { name: 'called' });
  t.equal((await member.request('warm_server', { name: 'nobody' })).error.code, 'SERVER_NOT_FOUND');
  t.equal(
    (await (await hub.guest([])).request('warm_server', { name: 'edited' })).error.code,
    'UNAUTHORIZED',
  );
  t.equal((await hub.cli(['server', 'restart', 'restarted'])).status, 0);
  await configure({ ...servers, edited: programs.edited!.entry({ prefix: 'new' }) });
  for (const name of names) await reaches(name, 'ready');
  t.same(
    names.map((name) => programs[name]!.pids.length),
    names.map(() => 2),
    'each started once more',
  );

  await configure({ called: servers.called, read: { ...servers.read, disabled: true } });
  t.equal(listFiles(home).length, 1, 'a removed or disabled server is forgotten');
});

await t.test('what starts with the hub', async (t) => {
  const program = new MockProgram(t);
  const { url } = await new MockHttp(t).up();
  const moved = new MockProgram(t);
  const servers = {
    same: program.entry(),
    lazyUrl: { url, start: 'On_Demand' },
    url: { url },
    always: program.entry({ start: 'always' }),
    variable: program.entry({ env: { MODE: '${MODE}' } }),
    changed: program.entry(),
    moved: moved.entry(),
  };
  const home = await afterFirstRun(t, servers, { MODE: 'a' });
  renameSync(moved.folder, join(temporaryFolder(t), 'elsewhere'));
  const now = {
    ...servers,
    changed: program.entry({ env: { MORE: '1' } }),
    added: program.entry(),
    mistaken: program.entry({ start: 'never' }),
  };
  const { reaches, status, member } = await hubWithServers(t, now, {}, { home, env: { MODE: 'b' } });
  for (const name of ['url', 'always', 'variable', 'changed', 'added']) await reaches(name, 'ready');
  t.match((await reaches('moved', 'failed')).cause, /working folder/);
  t.match((await reaches('mistaken', 'failed')).cause, /"on-demand" or "always"/);
  for (const name of ['same', 'lazyUrl']) t.equal((await status(name)).state, 'idle');
  t.equal(textOf(await member.call('lazyUrl__echo')), '{}');
});

await t.test('the files hold no secret, and a damaged one only costs a start', async (t) => {
  const description = 'Reads postgres://me:MARKER "pass"@db';
  const program = new MockProgram(t, { tools: [{ name: 'query', description }] });
  const entry = program.entry({ env: { PASSWORD: 'MARKER "pass"', COMMON: 'name' } });
  const damages: ((text: string) => string | Buffer)[] = [
    (text) => text,
    (text) => text.slice(0, 100),
    (text) => text.replace('query', 'qwery'),
    (text) => text.replace('"version":1', '"version":2'),
    () => '{"version":1,"lists":{"toString":1}}',
    () => Buffer.from([0xff, 0]),
  ];
  const servers = Object.fromEntries(damages.map((_, n) => [`s${n}`, entry]));
  const home = await afterFirstRun(t, servers);
  listFiles(home).forEach((path, n) => {
    const text = readFileSync(path, 'utf8');
    t.notMatch(text, /MARKER/);
    writeFileSync(path, damages[n]!(text));
  });
  const { member } = await hubWithServers(t, servers, {}, { home });
  const states = async () =>
    (await member.request('list_servers')).data.servers.map(({ state }: any) => state).sort();
  await eventually(async () => !(await states()).includes('starting'));
  t.same(await states(), ['idle', 'ready', 'ready', 'ready', 'ready', 'ready']);
  fits(
    t,
    (await member.request('list_tools')).data.tools,
    damages.map(() => ({ name: /__query$/, description })),
  );

  const text = fc.string({ unit: fc.constantFrom('a', 'b', '"'), maxLength: 30 });
  const property = fc.property(text, fc.array(text.map((each) => each.slice(0, 3))), (whole, values) => {
    const parts = new Secrets(values).cutOut(whole);
    const isClean = parts.every((part) => !values.some((value) => value && String(part).includes(value)));
    return isClean && new Secrets(values).putBack(parts) === whole;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 15 }));
});

await t.test('a slow start times no call out, and a stale list is corrected', async (t) => {
  const tool = (name: string, description = '') => ({ name, description });
  const program = new MockProgram(t, { tools: ['hang', 'changes', 'goes'].map((name) => tool(name)) });
  const servers = { slow: program.entry({ timeoutMs: 50 }) };
  const home = await afterFirstRun(t, servers);
  program.behave({ waitFor: 'go', tools: [tool('hang'), tool('changes', 'Now deletes'), tool('info')] });
  const { hub, member, begin, reaches } = await hubWithServers(t, servers, {}, { home });
  const { revision } = (await member.request('list_tools')).data.tools.find(
    ({ name }: any) => name === 'slow__changes',
  );

  const [hanging, cancelled] = [begin('slow__hang'), begin('slow__hang', { cancelled: true })];
  const stale = [member.call('slow__changes', {}, { revision }), member.call('slow__goes')];
  await reaches('slow', 'starting', ({ cause }) => /Downloading/.test(cause));
  cancelled.cancel();
  await delay(200);
  program.release();
  t.match((await hanging.ending).error.message, /gave no answer/, 'its timeout runs from the start on');
  for (const call of stale)
    fits(t, (await call).error, { code: 'TOOL_NOT_FOUND', message: /changed or went away/ });
  const { received } = JSON.parse(textOf(await member.call('slow__info', {}, { timeoutMs: 30_000 })));
  fits(
    t,
    received.filter(({ method }: any) => method === 'tools/call'),
    [{ params: { name: 'hang', arguments: {} } }, { params: { name: 'info' } }],
  );

  await hub.stop();
  program.behave({ dieSaying: 'Broken' });
  const next = await hubWithServers(t, servers, {}, { home });
  t.same((await next.member.toolNames()).sort(), ['slow__changes', 'slow__hang', 'slow__info']);
  fits(t, (await next.member.call('slow__info')).error, { code: 'TIMEOUT', message: /Broken/ });
  t.same(listFiles(home), [], 'after a failed start, the next hub shows the fault at once');
});

await t.test(
  'a call that waited for the start is checked against the schema that the server then has',
  async (t) => {
    const needing = (key: string) => ({ tools: [{ name: 'echo', inputSchema: { required: [key] } }] });
    const program = new MockProgram(t, needing('old'));
    const servers = { slow: program.entry() };
    const home = await afterFirstRun(t, servers);
    program.behave({ ...needing('new'), waitFor: 'go' });
    const { member, reaches } = await hubWithServers(t, servers, {}, { home });
    const calls = [{ old: 1 }, { old: 1, new: 1 }].map((args) => member.call('slow__echo', args));
    await reaches('slow', 'starting');
    program.release();
    fits(t, await Promise.all(calls), [
      { error: { code: 'INVALID_ARGUMENTS' } },
      { result: text({ old: 1, new: 1 }) },
    ]);
  },
);

await t.test("an idle server's instructions are known, without its secrets", async (t) => {
  const program = new MockProgram(t, { instructions: 'Say sesame first.' });
  const servers = { told: program.entry({ env: { KEY: 'sesame' } }) };
  const { reaches } = await hubWithServers(t, servers, {}, { home: await afterFirstRun(t, servers) });
  t.equal((await reaches('told', 'idle')).instructions, 'Say [hidden] first.');
});

await t.test(
  'only idleMs stops a server, and never in mid-call or while a resource is watched',
  async (t) => {
    const [brief, lasting] = [new MockProgram(t), new MockProgram(t)];
    const servers = { brief: brief.entry({ idleMs: 20 }), lasting: lasting.entry() };
    const { hub, member, begin, reaches, status } = await hubWithServers(t, servers);
    const rests = async () => {
      await reaches('brief', 'idle');
      await eventually(() => brief.livePids.length === 0);
    };
    const staysUp = async (message: string) => {
      await reaches('brief', 'ready');
      await delay(200);
      t.equal((await status('brief')).state, 'ready', message);
    };
    await rests();
    const call = begin('brief__hang');
    await staysUp('in mid-call');
    call.cancel();
    await rests();

    const client = await mcpClient(t, hub);
    await client.subscribeResource({ uri: 'mock://note/1' });
    await staysUp('while watched');
    t.equal(textOf(await member.call('brief__touch')), '["mock://note/1"]');
    await client.unsubscribeResource({ uri: 'mock://note/1' });
    await rests();

    for (const pauseMs of [0, 15, 20, 25, 40]) {
      t.equal(textOf(await member.call('brief__echo')), '{}', 'a call that meets the stop is not lost');
      await delay(pauseMs);
    }
    t.same([(await status('lasting')).state, lasting.pids.length], ['ready', 1]);
  },
);
