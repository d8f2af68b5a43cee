import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import t from 'tap';
import { startHub } from '../../support/hub.js';
import { eventually } from '../../support/wait.js';
import { startBridge } from './bridge-client.js';

const hub = await startHub(t);
const provider = await hub.guest([]);
let onRun = () => {};
await provider.provide('work', () => (onRun(), 'done'));

/** The bridge's open connections, each with the number of requests that it has carried. */
const connections = new Map<Socket, number>();
let lastUsed: Socket;
const relay = createServer({ noDelay: true }, (near) => {
  const far = connect({ port: hub.port, host: '127.0.0.1', noDelay: true }).on('error', () => near.destroy());
  near.on('error', () => {}).on('close', () => (connections.delete(near), far.destroy()));
  near.on('data', (bytes) => {
    if (bytes.includes('POST /mcp')) connections.set((lastUsed = near), (connections.get(near) ?? 0) + 1);
  });
  near.pipe(far).pipe(near);
});
await once(relay.listen(0, '127.0.0.1').unref(), 'listening');
const url = `127.0.0.1:${(relay.address() as AddressInfo).port}`;
const client = await startBridge(t, hub.home, { era: 'stateless', url, env: { MCP_HUB_TOKEN: hub.token } });

const isReusing = () => connections.get(lastUsed)! > 1;
const warmUp = () => eventually(async () => (await client.call('work')) === 'done' && isReusing());

await t.test('a call that is cut off on a kept connection is not sent again', async (t) => {
  let runs = 0;
  onRun = () => {
    runs++;
    if (isReusing()) lastUsed.resetAndDestroy();
  };
  let calls = 0;
  const failure = await eventually(async () => {
    calls++;
    const answer = await client.call('work');
    return answer !== 'done' && answer;
  });
  t.match(failure, /may have run, so it was not repeated/);
  t.equal(await client.call('work'), 'done');
  t.equal(runs, calls + 1);
  onRun = () => {};
});

await t.test('after a pause, a connection that has died without a word is not used', async (t) => {
  await warmUp();
  // As when the hub's computer has restarted.
  for (const socket of connections.keys())
    socket
      .unpipe()
      .on('data', () => socket.resetAndDestroy())
      .resume();
  await delay(150);
  t.equal(await client.call('work'), 'done');
});

const skip = process.platform === 'win32' && 'Windows cannot pause a process';
await t.test('a connection whose end arrives together with the call is not used', { skip }, async (t) => {
  for (const end of ['destroy', 'resetAndDestroy'] as const) {
    await warmUp();
    // Lets the bridge fall idle, so that it hears of the call before the end.
    await delay(10);
    client.process.kill('SIGSTOP');
    const answer = client.call('work');
    await Promise.all([...connections.keys()].map((socket) => once(socket[end](), 'close')));
    client.process.kill('SIGCONT');
    t.equal(await answer, 'done', end);
  }
});
