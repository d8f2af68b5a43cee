// Each trial pushes a hub with a 512 MiB heap cap past one limit, whatever size that limit is set to.
import assert from 'node:assert/strict';
import { Agent } from 'node:http';
import type { Limits } from '../../src/core/limits.js';
import { startHub, type Scope, type TestHub } from '../support/hub.js';
import type { Peer } from '../support/peer.js';
import { eventually } from '../support/wait.js';
import { openSession, openSocket } from './clients.js';
import { CAPPED, discardLog, MiB, probe } from './probe.js';

type Trial = (hub: TestHub, limits: Limits, scope: Scope) => Promise<void>;

/** The largest budget of 256 MiB, a few messages in transit, and garbage not yet collected. */
const MAX_RSS_MIB = 1024;
const EVERYTHING = ['tool_execution_started', 'tool_execution_completed'];

const range = (length: number) => Array.from({ length }, (_, index) => index);
const padded = (bytes: number) => ({ text: 'x'.repeat(bytes) });
/** Nearly as much as one message may carry. */
const largest = (limits: Limits) => padded(limits.maxMessageBytes - 1000);

function assertRefusal(error: { code: string; message: string } | undefined, code: string, limit: string) {
  assert.equal(error?.code, code);
  assert.match(error.message, new RegExp(`limits\\.${limit}`));
}

/** A provider of the tool `sink`, which reads its calls and never answers. */
async function openSink(hub: TestHub) {
  const provider = await hub.member([]);
  await provider.provide('sink', undefined, { timeoutMs: 600_000 });
  provider.socket.removeAllListeners('message');
}

/** Resolves to the first refusal, if there was one. */
async function startCalls(caller: Peer, prefix: string, count: number, args: object = {}) {
  for (const n of range(count))
    caller.send('execute_tool', { executionId: `${prefix}-${n}`, name: 'sink', args });
  return (await caller.takeAll()).find(({ type }) => type === 'tool_execution_failed')?.data.error;
}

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

export const LIMIT_TRIALS: Record<string, Trial> = {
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

  async maxMcpSessions(hub, limits, scope) {
    const agent = new Agent({ keepAlive: true });
    scope.teardown(() => agent.destroy());
    for (const _ of range(limits.maxMcpSessions)) await openSession(hub, agent);
    await assert.rejects(openSession(hub, agent), /limits\.maxMcpSessions/);
  },
};

/** Throws if the hub does not refuse clearly, or does not go on serving. Resolves to its peak RSS in MiB. */
export async function runTrial(scope: Scope, title: string, limits: Partial<Limits>, engine?: string) {
  const hub = await startHub(scope, { engine, env: CAPPED, config: { limits } });
  discardLog(hub);
  const greeted = hub.dial();
  const inForce = (await greeted.next('welcome')).data.limits;
  await hub.dropClients();
  const died = hub.exited.then(() => Promise.reject(new Error(`The hub died: ${hub.stderr.slice(0, 1000)}`)));
  await Promise.race([LIMIT_TRIALS[title]!(hub, inForce, scope), died]);
  assert.equal((await fetch(`${hub.httpUrl}/healthz`)).status, 200);
  const peakMiB = Math.round((await probe(hub)).peakRssBytes / MiB);
  assert.ok(peakMiB < MAX_RSS_MIB, `The hub's RSS reached ${peakMiB} MiB.`);
  return peakMiB;
}
