import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { isRunning } from '../support/processes.js';
import { eventually } from '../support/wait.js';
import { DOORS, openSocket } from './clients.js';
import type { Stage } from './stage.js';
import type { Traffic } from './traffic.js';

/** Longer than the hub waits for a save to settle. */
const SAVE_MS = 200;
const STALL_MS = 300;

/** Each resolves once the hub should have got over it. */
export function faultsOf(stage: Stage, traffic: Traffic): Record<string, () => Promise<unknown>> {
  const dropCallers = DOORS.map((door) => [`drop the ${door} caller`, () => traffic.reconnect(door)]);
  return {
    ...Object.fromEntries(dropCallers),
    'kill the provider': () =>
      traffic.harming('provider', async () => {
        stage.provider.socket.terminate();
        await once(stage.provider.socket, 'close');
        await stage.connectProvider();
      }),
    'kill the module': () => traffic.harming('module', () => traffic.call('websocket', 'module', 'exit')),
    'kill the stdio server': () => traffic.harming('stdio', () => traffic.call('websocket', 'stdio', 'exit')),
    'kill the HTTP server': () => traffic.harming('http', () => stage.restartHttpServer()),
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
