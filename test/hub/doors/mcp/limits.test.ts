import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import type { Scope, TestHub } from '../../../support/hub.js';
import { messagesIn, openSession, type BareClient } from '../../../support/mcp.js';
import { eventually } from '../../../support/wait.js';

const MiB = 1024 * 1024;

function startPost(scope: Scope, hub: TestHub, { headers }: BareClient) {
  const posting = request(`${hub.httpUrl}/mcp`, { method: 'POST', headers }).on('error', () => {});
  scope.teardown(() => posting.destroy());
  return posting;
}

/** Starts a call whose response nobody reads yet. */
async function unreadCall(scope: Scope, hub: TestHub, name: string, _meta?: object) {
  const provider = await hub.guest([]);
  await provider.provide(name);
  const posting = startPost(scope, hub, await openSession(scope, hub));
  const response = once(posting, 'response').then(([incoming]) => incoming as IncomingMessage);
  posting.end(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, _meta } }));
  const { executionId } = (await provider.next('execute_tool')).data;
  return {
    provider,
    response,
    report: (message: string) =>
      provider.send('tool_execution_status', { executionId, status: 'running', message }),
    finish: (result: unknown) => provider.send('tool_execution_completed', { executionId, result }),
  };
}

await onEachEngine(
  {
    config: {
      limits: { maxMessageBytes: MiB, maxTotalArgumentBytes: MiB, maxConnections: 4, stallTimeoutMs: 1000 },
    },
  },
  {
    async 'a body past the limit gets 413, with or without a length'(t, hub) {
      const client = await openSession(t, hub);
      const ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}';
      t.equal((await client.post(ping.padEnd(MiB))).status, 200);
      fits(t, await client.post(ping.padEnd(MiB + 1)), { status: 413, text: /maxMessageBytes/ });
      t.equal((await client.fetch('POST', new Blob([ping.padEnd(3 * MiB)]).stream())).status, 413);
      t.equal(await client.ping(), 200);
    },

    async 'bodies in progress share a bound, and an abandoned one gives its share back'(t, hub) {
      const client = await openSession(t, hub);
      const unfinished = startPost(t, hub, client);
      await new Promise((resolve) => unfinished.write(' '.repeat(0.6 * MiB), resolve));
      const second = startPost(t, hub, client);
      second.write(' '.repeat(0.6 * MiB));
      const [refused] = await Promise.race([once(unfinished, 'response'), once(second, 'response')]);
      fits(t, [refused.statusCode, await text(refused)], [503, /maxTotalArgumentBytes/]);
      for (const posting of [unfinished, second]) posting.destroy();
      await eventually(async () => (await client.post('{}'.padEnd(MiB))).status === 400);
    },

    async 'open requests are bounded'(t, hub) {
      const client = await openSession(t, hub);
      for (let count = 0; count < 4; count++) startPost(t, hub, client).write(' ');
      await eventually(async () =>
        /maxConnections/.test((await client.post({ id: 1, method: 'ping' })).text),
      );
      t.pass();
    },

    async 'a long silent call becomes a stream that shows life'(t, hub) {
      const { response, finish } = await unreadCall(t, hub, 'silent');
      t.equal((await response).headers['content-type'], 'text/event-stream');
      finish('late');
      fits(t, messagesIn(await text(await response)), [{ result: { content: [{ text: 'late' }] } }]);
    },

    async 'a reader that stalls is cut off, and its call cancelled'(t, hub) {
      const { provider, response, report } = await unreadCall(t, hub, 'talkative', { progressToken: 1 });
      for (let count = 0; count < 40; count++) report('x'.repeat(MiB / 2));
      await provider.next('cancel_execution');
      await t.rejects(text(await response));
    },
  },
);

await onEachEngine(
  {},
  {
    async 'the end of a large notice does not wait for the next one'(t, hub) {
      const { response, report } = await unreadCall(t, hub, 'notice', { progressToken: 1 });
      report('x'.repeat(12 * MiB));
      await response;
      await delay(200);
      let received = '';
      (await response).setEncoding('utf8').on('data', (chunk) => (received += chunk));
      await eventually(() => received.length > 12 * MiB && received.includes('"}}\n\n'));
      t.notOk(received.includes(': waiting'));
    },

    async 'a reader that pauses still gets all of a large answer, plain or streamed'(t, hub) {
      const large = Array.from({ length: 1_500_000 }, (_, index) => index).join('é');
      for (const isStreamed of [false, true]) {
        const { response, report, finish } = await unreadCall(t, hub, `large_${isStreamed}`, {
          progressToken: 1,
        });
        if (isStreamed) report('first');
        finish(large);
        await response;
        await delay(200);
        const { result } = messagesIn(await text(await response)).at(-1);
        t.ok(result.content[0].text === large);
      }
    },
  },
);
