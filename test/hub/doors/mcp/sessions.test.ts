import { setTimeout as delay } from 'node:timers/promises';
import t from 'tap';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { startHub } from '../../../support/hub.js';
import { BareClient, INITIALIZE, messagesIn, openSession } from '../../../support/mcp.js';
import { eventually } from '../../../support/wait.js';

await onEachEngine(
  { config: { limits: { maxCallsPerConnection: 2 } } },
  {
    async 'a missing, unknown or ended session is refused'(t, hub) {
      const client = new BareClient(t, hub);
      t.equal(await client.ping(), 400);
      t.match(await (await client.fetch('GET')).text(), /not SSE/);
      client.headers['mcp-session-id'] = 'unknown';
      t.equal(await client.ping(), 404);
      await client.initialize();
      t.equal((await client.fetch('DELETE')).status, 200);
      t.equal(await client.ping(), 404);
    },

    async 'clients that use the same id and token each get only their own'(t, hub) {
      const provider = await hub.guest([]);
      await provider.provide('slow');
      const [stays, leaves] = [await openSession(t, hub), await openSession(t, hub)];
      const calling = stays.call('slow', {}, 0, { progressToken: 0 });
      const kept = (await provider.next('execute_tool')).data.executionId;
      const abandoned = t.rejects(leaves.call('slow', {}, 0, { progressToken: 0 }));
      const lost = (await provider.next('execute_tool')).data.executionId;
      for (const executionId of [kept, lost])
        provider.send('tool_execution_status', { executionId, status: 'running', message: executionId });
      leaves.leave();
      await abandoned;
      t.equal((await provider.next('cancel_execution')).data.executionId, lost);
      provider.send('tool_execution_completed', { executionId: kept, result: 'mine' });
      const { messages } = await calling;
      t.equal(messages.length, 2);
      fits(t, messages, [
        { params: { progressToken: 0, message: kept } },
        { id: 0, result: { content: [{ text: 'mine' }] } },
      ]);
    },

    async 'a session has a bound on its calls, and a cancelled one gets no answer'(t, hub) {
      const provider = await hub.guest([]);
      await provider.provide('busy');
      const client = await openSession(t, hub);
      const calls = [client.call('busy', {}, 1), client.call('busy', {}, 1)];
      await eventually(() => provider.inbox.length === 2);
      t.match((await client.call('busy', {}, 3)).text, /maxCallsPerConnection/);
      await client.post({ method: 'notifications/cancelled', params: { requestId: 1 } });
      for (const call of calls) t.strictSame((await call).messages, []);
    },

    async 'calls are broadcast, and their payloads pass as they were sent'(t, hub) {
      const provider = await hub.member(['tool_execution_started']);
      await provider.provide('exact');
      const payload = '{"n":9007199254740993,\n"__proto__":1}';
      const calling = (await openSession(t, hub)).post(
        `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"exact","arguments":${payload}}}`,
      );
      const { text, data } = await provider.next('tool_execution_started');
      t.ok(text.includes(payload));
      provider.socket.send(
        `{"type":"tool_execution_completed","data":{"executionId":"${data.executionId}","result":${payload}}}`,
      );
      t.ok((await calling).text.includes(`"structuredContent":${payload}`));
    },

    async 'a change before the stream opens is not lost'(t, hub) {
      const client = await openSession(t, hub);
      const witness = await (await openSession(t, hub)).listen();
      await (await hub.guest([])).provide('new');
      await eventually(() => witness.text.includes('list_changed'));
      const stream = await client.listen();
      fits(t, await eventually(() => messagesIn(stream.text)[0]), {
        method: 'notifications/tools/list_changed',
      });
    },
  },
);

await t.test('an idle session expires, and one with an open stream does not', async (t) => {
  const hub = await startHub(t, { config: { limits: { mcpSessionIdleMs: 1000 } } });
  const listening = await openSession(t, hub);
  await listening.listen();
  const idle = await openSession(t, hub);
  // Asking whether it has expired would keep it alive.
  await delay(1500);
  t.strictSame([await idle.ping(), await listening.ping()], [404, 200]);
});

await t.test('at the limit an idle session makes room, and a busy one never does', async (t) => {
  const hub = await startHub(t, { config: { limits: { maxMcpSessions: 2 } } });
  const [busy, idle] = [await openSession(t, hub), await openSession(t, hub)];
  await busy.listen();
  const third = await openSession(t, hub);
  t.strictSame([await busy.ping(), await idle.ping()], [200, 404]);
  await third.listen();
  const refused = await new BareClient(t, hub).post({ id: 1, method: 'initialize', params: INITIALIZE });
  fits(t, refused, { status: 503, text: /maxMcpSessions/ });
});

await onEachEngine(
  {},
  {
    async 'at shutdown a running call gets its answer, and streams end'(t, hub) {
      if (process.platform === 'win32') return void t.pass('Windows has no SIGTERM', { skip: true });
      const provider = await hub.guest([]);
      await provider.provide('slow');
      const client = await openSession(t, hub);
      const stream = await client.listen();
      const calling = client.call('slow');
      const { executionId } = (await provider.next('execute_tool')).data;
      const stopped = hub.stop();
      await eventually(() =>
        fetch(`${hub.httpUrl}/healthz`, { method: 'HEAD', headers: { connection: 'close' } }).then(
          () => false,
          () => true,
        ),
      );
      provider.send('tool_execution_completed', { executionId, result: 'x'.repeat(1_000_000) });
      t.equal((await calling).result.content[0].text.length, 1_000_000);
      await eventually(() => stream.hasEnded);
      t.equal(await stopped, 0);
    },
  },
);
