// What clients can make the hub hold, other than running calls and unsent answers.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import type { Limits } from '../../src/protocol/limits.js';
import type { Scope, TestHub } from '../support/hub.js';
import { eventually } from '../support/wait.js';
import { MiB, probe } from './probe.js';
import { padded, range, type Trial } from './trial.js';

const MAX_RSS_MIB = 600;
const OFFERED_BYTES = 900 * MiB;

/** A client's frame header, with a mask of zeros. */
function frameHeader(firstByte: number, length: number) {
  const header = Buffer.alloc(14);
  header.writeUInt16BE((firstByte << 8) | 0xff);
  header.writeUInt32BE(length, 6);
  return header;
}

type Holding = 'a frame' | 'a fragment' | 'refused';

/** Resolves once it has sent `body` as the start of a message, or has been cut off. */
async function hold(scope: Scope, hub: TestHub, body: Buffer, how: Holding) {
  if (how === 'a fragment') {
    // This one answers pings meanwhile. In the flood it may be cut off before it has sent anything.
    const { socket, closed } = hub.dial();
    await Promise.race([new Promise((resolve) => socket.once('open', resolve)), closed]);
    return new Promise((resolve) => socket.send(body, { binary: false, fin: false }, resolve));
  }
  const socket = connect({ port: hub.port, host: '127.0.0.1', allowHalfOpen: true }).on('error', () => {});
  scope.teardown(() => socket.destroy());
  const headers = [
    'Host: localhost',
    'Connection: Upgrade',
    'Upgrade: websocket',
    'Sec-WebSocket-Version: 13',
  ];
  headers.push(`Sec-WebSocket-Key: ${Buffer.alloc(16).toString('base64')}`);
  if (how === 'refused') headers.push('Authorization: Bearer wrong');
  socket.write(`GET / HTTP/1.1\r\n${headers.join('\r\n')}\r\n\r\n`);
  await once(socket, 'data');
  socket.write(frameHeader(0x81, body.length + 1));
  return new Promise((resolve) => socket.write(body, resolve));
}

async function outlastHolders(hub: TestHub, limits: Limits, scope: Scope, how: Holding, atOnce: number) {
  const [guest, blockedMember] = [await hub.guest([]), await hub.member([])];
  await guest.provide('length', ({ text }) => text.length);
  blockedMember.socket.pause();
  const body = Buffer.alloc(limits.maxMessageBytes * (15 / 16), ' ');
  for (let sent = 0; sent < OFFERED_BYTES; sent += atOnce * body.length)
    await Promise.all(range(atOnce).map(() => hold(scope, hub, body, how)));
  blockedMember.socket.resume();
  assert.equal((await blockedMember.call('length', padded(MiB))).result, MiB);
  const rssMiB = Math.round((await probe(hub)).peakRssBytes / MiB);
  assert.ok(rssMiB < MAX_RSS_MIB, `The hub's RSS reached ${rssMiB} MiB.`);
}

export const MEMORY_TRIALS: Record<string, Trial> = {
  'maxTotalArgumentBytes: guests that leave a frame unfinished, one by one': (hub, limits, scope) =>
    outlastHolders(hub, limits, scope, 'a frame', 1),

  'maxTotalArgumentBytes: guests that leave a frame unfinished, all at once': (hub, limits, scope) =>
    outlastHolders(hub, limits, scope, 'a frame', 30),

  'maxTotalArgumentBytes: guests that send only a first fragment': (hub, limits, scope) =>
    outlastHolders(hub, limits, scope, 'a fragment', 5),

  'maxTotalArgumentBytes: refused clients that go on sending': (hub, limits, scope) =>
    outlastHolders(hub, limits, scope, 'refused', 5),

  async 'calls that time out behind slow checks'(hub, limits) {
    const [provider, caller] = [await hub.member([]), await hub.member([])];
    await provider.provide('costly', () => 'ran', {
      schema: { properties: { text: { pattern: '^(?=(x+)+y)' } } },
    });
    // Each of these keeps the checker for seconds.
    for (const n of range(20))
      caller.send('execute_tool', { executionId: `${n}`, name: 'costly', args: padded(99) });
    const args = padded(limits.maxMessageBytes - 1000);
    for (const _ of range(30))
      assert.equal((await caller.call('costly', args, { timeoutMs: 1 })).error.code, 'TIMEOUT');
    const { heldBytes } = await probe(hub);
    assert.ok(heldBytes < 64 * MiB, `The hub holds ${Math.round(heldBytes / MiB)} MiB.`);
  },

  async 'maxUnsentBytes: many requests for a large list in one write'(hub, limits) {
    const [provider, lister] = [await hub.guest([]), await hub.guest(['tool_registered'])];
    const description = 'x'.repeat(Math.min(limits.maxMessageBytes * 0.6, limits.maxTotalToolBytes / 2));
    await provider.provide('wordy', undefined, { description });
    await lister.next('tool_registered');
    const watcher = await hub.guest(['tool_registered']);
    const { socket } = lister;
    socket.pause();
    for (const _ of range(10 * Math.ceil(limits.maxUnsentBytes / description.length)))
      lister.send('list_tools');
    lister.send('register_tool', { name: 'late', schema: {} });
    const member = await hub.member([]);
    await eventually(async () => (await member.request('get_status')).data.clients === 3, 'the lister to go');
    assert.deepEqual(
      await watcher.takeAll(),
      [],
      'The hub went on working for a client that it had given up.',
    );
  },

  async 'maxTotalUnsentBytes: guests cannot push out a member that is further behind'(hub, limits) {
    const size = limits.maxMessageBytes - 1000;
    const provider = await hub.guest([]);
    await provider.provide('large');
    const fetchUnread = async (caller: typeof provider, executionId: string) => {
      caller.socket.pause();
      caller.send('execute_tool', { executionId, name: 'large' });
      await provider.next(({ data }) => data.executionId === executionId);
      provider.send('tool_execution_completed', { executionId, result: 'x'.repeat(size) });
      await provider.takeAll();
    };
    const member = await hub.member([]);
    for (const n of range(3)) await fetchUnread(member, `member-${n}`);
    for (const n of range(limits.maxTotalUnsentBytes / limits.maxMessageBytes)) {
      const guest = await hub.guest([]);
      for (const call of range(2)) await fetchUnread(guest, `${n}-${call}`);
    }
    member.socket.resume();
    for (const _ of range(3))
      assert.equal((await member.next('tool_execution_completed')).data.result.length, size);
  },
};
