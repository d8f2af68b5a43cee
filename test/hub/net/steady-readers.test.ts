// A reader that takes 6 MB at 20 KB/s from a hub on its defaults, a hundred times faster.
import { Agent } from 'node:http';
import { connect, createServer, type AddressInfo } from 'node:net';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { DEFAULT_LIMITS } from '../../../src/protocol/limits.js';
import { askMcp } from '../../soak/clients.js';
import { ENGINES, startHub, type Scope, type TestHub } from '../../support/hub.js';
import { messagesIn, openSession } from '../../support/mcp.js';
import { Peer } from '../../support/peer.js';

const SPEED_UP = 100;
const BYTES_PER_MS = 20 * SPEED_UP;
const RESULT = 'x'.repeat(6_000_000);

/** The port of a relay that is slow to take what the hub sends. */
async function slowLine(scope: Scope, hub: TestHub) {
  const relay = createServer((client) => {
    const line = connect(hub.port, '127.0.0.1');
    client.on('error', () => {}).pipe(line);
    line.on('error', () => {}).on('close', () => client.end());
    line.on('data', (chunk) => {
      client.write(chunk);
      line.pause();
      setTimeout(() => line.resume(), chunk.length / BYTES_PER_MS);
    });
    scope.teardown(() => [client, line].forEach((socket) => socket.destroy()));
  });
  scope.teardown(() => relay.close());
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  return (relay.address() as AddressInfo).port;
}

t.jobs = 2;
for (const engine of ENGINES) {
  void t.test(`${engine}: a slow reader gets all of a large answer through each door`, async (t) => {
    const limits = { stallTimeoutMs: DEFAULT_LIMITS.stallTimeoutMs / SPEED_UP };
    const hub = await startHub(t, { engine, config: { limits } });
    const provider = await hub.guest([]);
    await provider.provide('large', (_args, executionId) => {
      provider.send('tool_execution_status', { executionId, status: 'running' });
      return RESULT;
    });
    const port = await slowLine(t, hub);

    const overWebSocket = async () => {
      const caller = new Peer(`ws://127.0.0.1:${port}`);
      await caller.next('welcome');
      await caller.request('subscribe', { events: [] });
      return (await caller.call('large')).result;
    };
    const overHttp = async (_meta?: object) => {
      const { headers } = await openSession(t, hub);
      const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'large', _meta } };
      const response = await askMcp(hub, headers, call, { port, agent: new Agent({ keepAlive: true }) });
      return messagesIn(await text(response)).at(-1).result.content[0].text;
    };
    const results = await Promise.all([overWebSocket(), overHttp(), overHttp({ progressToken: 1 })]);
    t.strictSame(
      results.map((result) => result === RESULT),
      [true, true, true],
    );
  });
}
