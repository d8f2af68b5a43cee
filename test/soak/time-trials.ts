// The limits on time. Each trial is named for the one limit that is shortened for it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Limits } from '../../src/protocol/limits.js';
import type { TestHub } from '../support/hub.js';
import { openSession } from '../support/mcp.js';
import { moduleSource, writeFiles } from '../support/modules.js';
import type { Peer } from '../support/peer.js';
import { isRunning } from '../support/processes.js';
import { MockProgram } from '../support/servers/programs.js';
import { eventually } from '../support/wait.js';
import { MiB, probe } from './probe.js';
import { addModule, openSink, padded, range, startCalls, type Trial } from './trial.js';

export const SHORTENED_MS = 400;

/** Expects `count` calls to fail alike. */
async function assertAllFail(caller: Peer, count: number, code: string, message: RegExp) {
  const errors = () => caller.inbox.flatMap(({ data }) => data.error ?? []);
  await eventually(() => errors().length === count, `${count} calls to fail`);
  for (const error of errors()) assert.deepEqual([error.code, message.test(error.message)], [code, true]);
}

/** As many calls as a client may have, to a provider that ends none. */
async function outwait(hub: TestHub, limits: Limits, message: RegExp, reportsProgress: boolean) {
  const [provider, caller] = [await hub.member([]), await hub.member([])];
  await provider.provide('endless');
  const ids = range(limits.maxCallsPerConnection).map(String);
  for (const executionId of ids) caller.send('execute_tool', { executionId, name: 'endless' });
  if (reportsProgress) {
    await eventually(() => provider.inbox.length >= ids.length, 'the calls to start');
    for (const executionId of ids) provider.send('tool_execution_status', { executionId, status: 'running' });
  }
  await assertAllFail(caller, ids.length, 'TIMEOUT', message);
  const cancelled = () => provider.inbox.filter(({ type }) => type === 'cancel_execution').length;
  await eventually(() => cancelled() === ids.length, 'the provider to be told');
  assert.equal((await caller.request('get_status')).data.callsInFlight, 0);
}

/** Resolves to a function that gets the server's status. */
async function addServer(hub: TestHub, limits: Limits, program: MockProgram) {
  hub.writeConfig({ limits, mcpServers: { mock: program.entry() } });
  const member = await hub.member([]);
  return async () => (await member.request('list_servers')).data.servers[0] ?? {};
}

export const TIME_TRIALS: Record<string, Trial> = {
  callTimeoutMs: (hub, limits) => outwait(hub, limits, /no answer or progress for 0\.4 s/, false),

  maxCallMs: (hub, limits) => outwait(hub, limits, /limits\.maxCallMs/, true),

  async stallTimeoutMs(hub, limits) {
    const caller = await addModule(hub, 'nothing', '() => null');
    const watcher = await hub.member(['tool_execution_started']);
    watcher.socket.pause();
    // More than the system's buffers take, and too little for maxUnsentBytes to be the cause.
    assert.ok(limits.maxUnsentBytes > 17 * MiB);
    for (const _ of range(16)) await caller.call('nothing', padded(MiB));
    const isAlone = async () => (await caller.request('get_status')).data.clients === 1;
    await eventually(isAlone, 'the stalled reader to be dropped');
    watcher.socket.resume();
    assert.ok([4408, 1006].includes((await watcher.closed).code));
  },

  async shutdownGraceMs(hub, limits) {
    await openSink(hub);
    const caller = await hub.member([]);
    assert.equal(await startCalls(caller, 'last', limits.maxCallsPerConnection), undefined);
    const lastReading = await probe(hub);
    const stopped = hub.stop();
    await assertAllFail(caller, limits.maxCallsPerConnection, 'SERVER_ERROR', /shutting down/);
    assert.equal(await stopped, 0);
    return lastReading;
  },

  async moduleLoadMs(hub) {
    let log = '';
    hub.process.stdout!.on('data', (text: string) => (log += text));
    const pidFile = join(hub.home, 'pid');
    const stall = 'require("fs").writeFileSync("../pid", String(process.pid)); for (;;);';
    writeFiles(hub.home, { pid: '', 'tools/stuck.js': moduleSource('stuck', '() => 1', stall) });
    await eventually(() => /stuck\.js.*limits\.moduleLoadMs/.test(log), 'the module to be reported');
    // On a busy machine it may have been stopped before its first line.
    const pid = readFileSync(pidFile, 'utf8');
    await eventually(() => !pid || !isRunning(Number(pid)), 'its process to end');
  },

  async moduleIdleMs(hub) {
    const caller = await addModule(hub, 'pid', '() => (setInterval(() => {}, 1000), process.pid)');
    const { result: first } = await caller.call('pid');
    await eventually(() => !isRunning(first), 'the idle process to end');
    const { result: second } = await caller.call('pid');
    assert.ok(second > 0 && second !== first);
  },

  async serverStartTimeoutMs(hub, limits, scope) {
    const program = new MockProgram(scope, { waitFor: 'go' });
    const status = await addServer(hub, limits, program);
    await eventually(async () => /limits\.serverStartTimeoutMs/.test((await status()).cause), 'the cause');
    await eventually(() => program.pids.length > 1, 'another try');
    await eventually(() => !isRunning(program.pids[0]!), 'the first try to be stopped');
  },

  async serverRetryMaxMs(hub, limits, scope) {
    const status = await addServer(hub, limits, new MockProgram(scope, { dieSaying: 'broken' }));
    const tries = new Set<number>();
    // Without the limit, the third pause would be a second.
    await eventually(async () => {
      const { nextTryAt } = await status();
      if (nextTryAt === undefined) return false;
      assert.ok(nextTryAt <= Date.now() + limits.serverRetryMaxMs, 'A pause is longer than the limit.');
      return tries.add(nextTryAt).size === 3;
    }, 'three pauses');
  },

  async mcpSessionIdleMs(hub, limits, scope) {
    const clients = [];
    for (const _ of range(limits.maxMcpSessions)) clients.push(await openSession(scope, hub));
    // Asking sooner would count as use.
    await delay(limits.mcpSessionIdleMs * 1.5);
    for (const client of clients) assert.equal(await client.ping(), 404);
  },
};
