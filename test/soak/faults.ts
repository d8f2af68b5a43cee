import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Peer } from '../support/peer.js';
import { isRunning } from '../support/processes.js';
import { eventually } from '../support/wait.js';
import { DOORS, openSocket } from './clients.js';
import { TOOLS, type Stage } from './stage.js';
import type { Traffic } from './traffic.js';

/** Longer than the hub waits for a save to settle. */
const SAVE_MS = 200;
const STALL_MS = 300;

/** Lets a client act, and then leave. */
async function visit(joining: Promise<Peer>, act: (peer: Peer) => Promise<unknown>) {
  const peer = await joining;
  await act(peer).finally(() => peer.socket.terminate());
}

/** Each resolves once the hub should have got over it. */
export function faultsOf(stage: Stage, traffic: Traffic): Record<string, () => Promise<unknown>> {
  const dropCallers = DOORS.map((door) => [`drop the ${door} caller`, () => traffic.reconnect(door)]);
  const claimProvidedName = () =>
    visit(stage.hub.guest([]), async (guest) =>
      assert.equal((await guest.provide(TOOLS.provider)).error?.code, 'TOOL_EXISTS'),
    );
  const pauseHub = async () => {
    stage.hub.process.kill('SIGSTOP');
    await delay(STALL_MS);
    stage.hub.process.kill('SIGCONT');
  };
  /** Takes the first ending under each id for its own, as a client that never subscribes does. */
  const countFromOne = (key: string) =>
    visit(stage.hub.member(), async (peer) => {
      await peer.call('missing');
      for (let count = 1; count <= 10; count++) {
        const executionId = `${count}`;
        peer.send('execute_tool', { executionId, name: TOOLS.provider, args: { key, plan: 'answer' } });
        const { data } = await peer.next(
          ({ type, data }) => /completed|failed/.test(type) && data.executionId === executionId,
        );
        if (data.error?.code !== 'DUPLICATE_EXECUTION') assert.equal(data.result?.key, key);
      }
    });
  return {
    ...Object.fromEntries(dropCallers),
    'kill the provider': () =>
      traffic.harming('provider', async () => {
        stage.provider.socket.terminate();
        await once(stage.provider.socket, 'close');
        await claimProvidedName();
        await stage.connectProvider();
      }),
    'kill the module': () => traffic.harming('module', () => traffic.call('websocket', 'module', 'exit')),
    'kill the stdio server': () => traffic.harming('stdio', () => traffic.call('websocket', 'stdio', 'exit')),
    'kill the HTTP server': () => traffic.harming('http', () => stage.restartHttpServer()),
    'have the stdio server print malformed ids': () =>
      traffic.call('websocket', 'stdio', 'answer', 'malformed ids'),
    'have the stdio server send a storm of notices': () =>
      traffic.call('websocket', 'stdio', 'answer', 'notice storm'),
    "throw from the module's own timer": () =>
      traffic.harming('module', async () => {
        await traffic.call('websocket', 'module', 'slow', 'stray error');
        await delay(STALL_MS);
      }),
    "cancel the module's blocking work": () =>
      visit(stage.hub.member([]), async (peer) => {
        const key = randomUUID();
        const hasReached = (step: string) => () => existsSync(join(stage.hub.home, `${key}.${step}`));
        const args = { key, plan: 'answer', mischief: 'blocking work' };
        peer.send('execute_tool', { executionId: key, name: TOOLS.module, args });
        await eventually(hasReached('begun'), 'the blocking work to begin');
        peer.send('cancel_execution', { executionId: key });
        await eventually(hasReached('finished'), 'the cancelled work to finish');
      }),
    'have two callers count their ids from 1': () => Promise.all(['first', 'second'].map(countFromOne)),
    'leave in the middle of a message': () =>
      visit(
        stage.hub.guest([]),
        ({ socket }) => new Promise((resolve) => socket.send(' '.repeat(1_000_000), { fin: false }, resolve)),
      ),
    ...(process.platform !== 'win32' && { 'pause the hub': pauseHub }),
    "change the stdio server's entry": () =>
      traffic.harming('stdio', async () => {
        const before = stage.pids('stdio').at(-1)!;
        stage.writeConfig(true);
        await eventually(() => !isRunning(before), 'the old stdio server to end');
      }),
    async 'break and restore the config'() {
      stage.breakConfig();
      await delay(SAVE_MS);
      stage.writeConfig();
      await delay(SAVE_MS);
    },
    async 'save the module'() {
      stage.writeModule();
      await delay(SAVE_MS);
    },
    async 'stall the provider'() {
      stage.provider.socket.pause();
      await claimProvidedName();
      await delay(STALL_MS);
      stage.provider.socket.resume();
    },
    async 'stall and drop a watcher'() {
      const { socket } = await openSocket(stage.hub, ['tool_execution_started', 'tool_execution_completed']);
      socket.pause();
      await delay(STALL_MS);
      socket.terminate();
    },
    async 'leave a watcher stalled'() {
      const watcher = await openSocket(stage.hub, ['tool_execution_started', 'tool_execution_completed']);
      watcher.socket.pause();
      stage.stalled.push(watcher.socket);
    },
  };
}
