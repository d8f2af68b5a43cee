// The limits on sizes and numbers. Each trial passes its limit, whatever that is set to.
import assert from 'node:assert/strict';
import type { Limits } from '../../src/protocol/limits.js';
import type { Scope, TestHub } from '../support/hub.js';
import { eventually } from '../support/wait.js';
import { openSocket } from './clients.js';
import { MiB, probe } from './probe.js';
import { assertRefusal, openSink, padded, range, startCalls, type Trial } from './trial.js';

const EVERYTHING = ['tool_execution_started', 'tool_execution_completed'];

/** Nearly as much as one message may carry. */
const largest = (limits: Limits) => padded(limits.maxMessageBytes - 1000);

/** Has `bytes` broadcast to watchers that read nothing, and expects the hub to have closed them all. */
async function outrunWatchers(hub: TestHub, scope: Scope, count: number, bytes: number, size: number) {
  const [provider, caller] = [await hub.member([]), await hub.member([])];
  await provider.provide('length', ({ text }) => text.length);
  const watchers = await Promise.all(range(count).map(() => openSocket(hub, EVERYTHING)));
  scope.teardown(() => watchers.forEach(({ socket }) => socket.terminate()));
  for (const { socket } of watchers) socket.pause();
  // The system's own buffers take several megabytes first.
  for (let sent = 0; sent < bytes + 16 * MiB; sent += size) {
    assert.equal((await caller.call('length', padded(size))).result, size);
  }
  const codes: number[] = [];
  for (const { socket } of watchers) socket.on('close', (code) => codes.push(code)).resume();
  await eventually(() => codes.length === count, 'the stalled readers to be closed');
  // The close frame waits behind the backlog, and the hub cuts the line if that takes long.
  assert.ok(codes.every((code) => code === 4408 || code === 1006));
}

export const SIZE_TRIALS: Record<string, Trial> = {
  async maxMessageBytes(hub, limits) {
    const caller = await hub.member([]);
    await (await hub.member([])).provide('echo', (args) => args);
    assert.equal(
      (await caller.call('echo', largest(limits))).result.text.length,
      largest(limits).text.length,
    );
    const { error } = await caller.call('echo', padded(limits.maxMessageBytes));
    assertRefusal(error, 'MESSAGE_TOO_LARGE', 'maxMessageBytes');
    const headers = { authorization: `Bearer ${hub.token}`, 'content-type': 'application/json' };
    const body = JSON.stringify(padded(limits.maxMessageBytes));
    const response = await fetch(`${hub.httpUrl}/mcp`, { method: 'POST', headers, body });
    assert.equal(response.status, 413);
    assert.match(await response.text(), /limits\.maxMessageBytes/);
  },

  async maxDepth(hub, limits) {
    const caller = await hub.member([]);
    for (const depth of [limits.maxDepth, limits.maxMessageBytes / 2 - 100]) {
      const args = `{"a":${'['.repeat(depth)}${']'.repeat(depth)}}`;
      caller.socket.send(`{"type":"execute_tool","data":{"executionId":"a","name":"a","args":${args}}}`);
      const { error, data } = await caller.next(() => true);
      assertRefusal(error ?? data.error, 'INVALID_MESSAGE', 'maxDepth');
    }
  },

  async 'a largest message of tiny values'(hub, limits) {
    const caller = await hub.member([]);
    const provider = await hub.member([]);
    await provider.provide('typed', undefined, { schema: { type: 'object', required: ['missing'] } });
    const args = `{"a":[${'{},'.repeat(limits.maxMessageBytes / 3 - 100)}{}]}`;
    caller.socket.send(`{"type":"execute_tool","data":{"executionId":"a","name":"typed","args":${args}}}`);
    assert.equal((await caller.next('tool_execution_failed')).data.error.code, 'INVALID_ARGUMENTS');
  },

  async maxSchemaBytes(hub, limits) {
    const schema = { description: 'x'.repeat(limits.maxSchemaBytes) };
    const { error } = await (await hub.member([])).provide('a', undefined, { schema });
    assertRefusal(error, 'INVALID_SCHEMA', 'maxSchemaBytes');
  },

  async maxTools(hub, limits) {
    const provider = await hub.member([]);
    for (const n of range(limits.maxTools)) provider.send('register_tool', { name: `tool${n}`, schema: {} });
    assertRefusal((await provider.provide('more')).error, 'OVERLOADED', 'maxTools');
    assert.equal((await provider.toolNames()).length, limits.maxTools);
  },

  async maxTotalToolBytes(hub, limits) {
    const provider = await hub.member([]);
    const schema = { description: 'x'.repeat(limits.maxSchemaBytes - 100) };
    const fitting = Math.floor(limits.maxTotalToolBytes / JSON.stringify(schema).length);
    for (const n of range(fitting))
      assert.ok(!(await provider.provide(`tool${n}`, undefined, { schema })).error);
    assertRefusal(
      (await provider.provide('more', undefined, { schema })).error,
      'OVERLOADED',
      'maxTotalToolBytes',
    );
  },

  async maxConnections(hub, limits, scope) {
    for (let open = 0; open < limits.maxConnections; open += 100) {
      const batch = range(Math.min(100, limits.maxConnections - open));
      const sockets = await Promise.all(batch.map(() => openSocket(hub)));
      scope.teardown(() => sockets.forEach(({ socket }) => socket.terminate()));
    }
    assert.match((await hub.dial().closed).reason, /connections/i);
  },

  async 'maxCallsPerConnection and maxTotalCalls'(hub, limits) {
    await openSink(hub);
    for (const n of range(limits.maxTotalCalls / limits.maxCallsPerConnection)) {
      const caller = await hub.member([]);
      assert.equal(await startCalls(caller, `fits${n}`, limits.maxCallsPerConnection), undefined);
      assertRefusal(await startCalls(caller, 'more', 1), 'OVERLOADED', 'maxCallsPerConnection');
    }
    assertRefusal(await startCalls(await hub.member([]), 'more', 1), 'OVERLOADED', 'maxTotalCalls');
  },

  async 'maxTotalArgumentBytes: many large calls in flight'(hub, limits) {
    await openSink(hub);
    const caller = await hub.member([]);
    const fitting = limits.maxTotalArgumentBytes / limits.maxMessageBytes;
    for (const n of range(fitting)) {
      // Until the sink has read the earlier ones, the hub says that it is not keeping up.
      await eventually(
        async () => !(await startCalls(caller, `fits${n}`, 1, largest(limits))),
        'room for a call',
      );
    }
    for (const n of range(fitting * 2)) {
      assertRefusal(
        await startCalls(caller, `more${n}`, 1, largest(limits)),
        'OVERLOADED',
        'maxTotalArgumentBytes',
      );
    }
  },

  'maxUnsentBytes: many readers stalled on the same messages': (hub, limits, scope) =>
    outrunWatchers(hub, scope, 50, limits.maxUnsentBytes, limits.maxMessageBytes / 2),

  async 'maxTotalUnsentBytes: many readers stalled on their own results'(hub, limits) {
    const provider = await hub.member([]);
    const size = limits.maxMessageBytes - 1000;
    await provider.provide('large');
    // Each stays under its own limit, and together they pass the hub's twice over.
    const resultsEach = Math.floor(limits.maxUnsentBytes / limits.maxMessageBytes) - 1;
    const count = Math.ceil((2 * limits.maxTotalUnsentBytes) / (resultsEach * size));
    for (const reader of range(count)) {
      const caller = await hub.member([]);
      caller.socket.pause();
      for (const n of range(resultsEach)) {
        const executionId = `${reader}-${n}`;
        caller.send('execute_tool', { executionId, name: 'large' });
        await provider.next(({ data }) => data.executionId === executionId);
        provider.send('tool_execution_completed', { executionId, result: 'x'.repeat(size) });
        await provider.takeAll();
      }
    }
    const { heldBytes } = await probe(hub);
    const allowed = limits.maxTotalUnsentBytes + limits.maxMessageBytes + 32 * MiB;
    assert.ok(heldBytes < allowed, `The hub holds ${Math.round(heldBytes / MiB)} MiB.`);
    await eventually(
      async () => (await provider.request('get_status')).data.clients <= count,
      'a reader to go',
    );
  },

  async 'maxUnsentBytes: calls to a provider that is half way there'(hub, limits) {
    const [provider, caller] = [await hub.member([]), await hub.member([])];
    await provider.provide('sink');
    provider.socket.pause();
    // Each call ends at once, so that its arguments count against no other limit.
    const args = padded(limits.maxMessageBytes / 2);
    const call = async () => (await caller.call('sink', args, { timeoutMs: 1 })).error;
    let error;
    let sent = 0;
    do error = await call();
    while (error.code === 'TIMEOUT' && (sent += args.text.length) < 2 * limits.maxUnsentBytes);
    assert.equal(error.code, 'OVERLOADED');
    provider.socket.resume();
    await eventually(async () => (await call()).code === 'TIMEOUT', 'the provider to get calls again');
  },

  async recentCalls(hub, limits) {
    const [provider, caller] = [await hub.member([]), await hub.member([])];
    await provider.provide('echo', (args) => args);
    const args = padded(limits.maxMessageBytes / 32);
    const ids = range(limits.recentCalls * 3).map(String);
    for (const executionId of ids) await caller.call('echo', args, { executionId });
    const { calls } = (await caller.request('list_calls')).data;
    assert.deepEqual(
      calls.map(({ executionId }: { executionId: string }) => executionId),
      ids.slice(-limits.recentCalls),
    );
    const { heldBytes } = await probe(hub);
    assert.ok(heldBytes < 64 * MiB, `The hub holds ${Math.round(heldBytes / MiB)} MiB.`);
  },
};
