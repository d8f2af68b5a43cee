// The same promises on every transport and in both eras.
import t from 'tap';
import { containing, fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const remote = {
  http: await new MockHttp(t).up(),
  http2026: await new MockHttp(t, { modern: true }).up(),
  sse: await new MockHttp(t, { sse: true }).up(),
};
const servers = {
  stdio: new MockProgram(t, { noisy: true }).entry(),
  stdio2026: new MockProgram(t, { modern: true }).entry(),
  ...Object.fromEntries(Object.entries(remote).map(([name, { url }]) => [name, { url }])),
};
const { member, reaches, begin } = await hubWithServers(t, servers, { maxMessageBytes: 200_000 });

async function receivedBy(name: string): Promise<any[]> {
  return (
    remote[name as 'http']?.core.received ?? JSON.parse(textOf(await member.call(`${name}__info`))).received
  );
}

for (const name of Object.keys(servers)) {
  await t.test(name, async (t) => {
    const call = (tool: string, args?: object, fields?: object) =>
      member.call(`${name}__${tool}`, args, fields);
    t.equal((await reaches(name, 'ready')).toolCount, 14, 'every page is listed');

    const extra = { structuredContent: { isError: true }, isError: false, content: [{ type: 'hologram' }] };
    fits(t, (await call('echo', { extra })).result, extra, 'a result is passed on, not judged');
    t.same((await call('fail', { message: 'No luck' })).error, {
      code: 'TOOL_EXECUTION_FAILED',
      message: 'No luck',
    });
    fits(t, (await call('rpc_error', { message: 'Broken' })).error, {
      code: 'TOOL_EXECUTION_FAILED',
      message: /Broken/,
    });

    const notes = ['first', 'second'];
    const both = notes.map((note) => begin(`${name}__progress`, { steps: 1, note }));
    t.same(await Promise.all(both.map(async ({ progress }) => (await progress()).message)), notes);

    const hanging = begin(`${name}__hang`);
    const { id } = await eventually(async () =>
      (await receivedBy(name)).find(({ params }) => params?.name === 'hang'),
    );
    hanging.cancel();
    t.equal((await hanging.ending).error.code, 'CANCELLED');
    if (name !== 'http2026')
      await eventually(async () => (await receivedBy(name)).some(({ params }) => params?.requestId === id));
    await eventually(
      () => !remote[name as 'http']?.waiting.size,
      'the stream of the cancelled call to close',
    );

    if (name.endsWith('2026')) {
      t.equal(textOf(await call('ask', { requestState: 'round two' })), 'round two');
      t.ok((await call('echo', { extra: { resultType: null } })).result, 'no type means complete');
      const inputRequests = { roots: { method: 'roots/list' } };
      t.match((await call('ask', { inputRequests })).error.message, /asks for more input/);
    } else {
      await call('add_tool', { name: 'late' });
      await eventually(async () => (await member.toolNames()).includes(`${name}__late`));
    }

    t.match((await call('big', { bytes: 300_000 })).error.message, /over 200000 bytes/);
    t.equal(textOf(await call('big', { bytes: 190_000 })).length, 190_000);
  });
}

await t.test('arguments reach a remote server as the text that they came in', async (t) => {
  const args = '{"id": 12345678901234567890, "__proto__": "$&", "toJSON": 1.50}';
  for (const [name, server] of Object.entries(remote)) {
    const data = `{"executionId":"${name}","name":"${name}__echo","args":${args}}`;
    member.socket.send(`{"type":"execute_tool","data":${data}}`);
    await member.next(({ data }) => data.executionId === name);
    fits(t, server.bodies.at(-1), containing(`"arguments":${args}`));
  }
});

await t.test('progress keeps a call alive past its timeout', async (t) => {
  const calls = Object.keys(servers).map((name) =>
    member.call(`${name}__progress`, { steps: 50, pauseMs: 50 }, { timeoutMs: 2000 }),
  );
  t.same(
    (await Promise.all(calls)).map(textOf),
    calls.map(() => 'done'),
  );
});
