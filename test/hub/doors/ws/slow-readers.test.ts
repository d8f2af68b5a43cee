import { setTimeout as delay } from 'node:timers/promises';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import type { Peer } from '../../../support/peer.js';
import { eventually } from '../../../support/wait.js';

const MiB = 2 ** 20;
const clientsOf = async (member: Peer) => (await member.request('get_status')).data.clients;

await onEachEngine(
  { config: { limits: { maxUnsentBytes: 16 * MiB } } },
  {
    async 'a reader too far behind is closed, and the others lose nothing'(t, hub) {
      const [stalled, healthy, member] = [await hub.guest(), await hub.guest(), await hub.member([])];
      const peer = await hub.guest([]);
      await peer.provide('bulk', () => 'x'.repeat(2 * MiB));
      stalled.socket.pause();
      let calls = 0;
      for (; calls < 100 && (await clientsOf(member)) === 4; calls++) {
        await peer.call('bulk');
        t.equal((await healthy.next('tool_execution_completed')).data.result.length, 2 * MiB);
      }
      t.ok(calls >= 8, 'not before the limit');
      stalled.socket.resume();
      fits(t, await stalled.closed, { code: 4408, reason: /Too much data/ });
    },

    async 'a reader that pauses below the limit gets everything, in order'(t, hub) {
      const [paused, peer] = [await hub.guest(['tool_execution_completed']), await hub.guest([])];
      await peer.provide('numbered', ({ index }) => `${index}`.padEnd(index % 2 ? MiB : 10, '骰'));
      paused.socket.pause();
      for (let index = 0; index < 10; index++) await peer.call('numbered', { index });
      paused.socket.resume();
      t.strictSame(
        (await paused.takeAll()).map(({ data }) => [data.result[0], data.result.length]),
        Array.from({ length: 10 }, (_, index) => [`${index}`, index % 2 ? MiB : 10]),
      );
    },

    async 'a provider that falls behind gets no more calls, and stays connected'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      await provider.provide('busy', () => 'done');
      provider.socket.pause();
      const calls = Array.from({ length: 30 }, () => caller.call('busy', { text: 'x'.repeat(MiB) }));
      t.equal((await calls.at(-1)!).error.code, 'OVERLOADED');
      provider.socket.resume();
      const endings = (await Promise.all(calls)).map(({ result, error }) => result ?? error.code);
      t.strictSame(new Set(endings), new Set(['done', 'OVERLOADED']));
    },
  },
);

await onEachEngine(
  { config: { limits: { stallTimeoutMs: 1500, maxConnections: 3 } } },
  {
    async 'a reader that reads nothing while data waits is closed'(t, hub) {
      const [stalled, peer, member] = [await hub.guest(), await hub.guest([]), await hub.member([])];
      fits(
        t,
        await hub.dial().closed,
        { code: 1013, reason: /maxConnections/ },
        'a fourth client is one too many',
      );
      await peer.provide('bulk', () => 'x'.repeat(20 * MiB));
      stalled.socket.pause();
      peer.send('execute_tool', { executionId: 'bulk', name: 'bulk' });
      await eventually(async () => (await clientsOf(member)) < 3);
      stalled.socket.resume();
      fits(t, await stalled.closed, { code: 4408, reason: /read nothing.* for 1.5 s/ });
    },
  },
);

await onEachEngine(
  { config: { limits: { maxUnsentBytes: 16 * MiB, stallTimeoutMs: 500 } } },
  {
    async 'a blocked provider that never subscribed keeps its call, and is told what it missed'(t, hub) {
      const [blocked, caller, peer] = [await hub.guest(), await hub.member([]), await hub.guest([])];
      await blocked.provide('slow');
      await peer.provide('bulk', () => 'x'.repeat(MiB));
      const ending = caller.call('slow');
      const { executionId } = (await blocked.next('execute_tool')).data;
      blocked.socket.pause();
      for (let count = 0; count < 40; count++) await peer.call('bulk');
      await delay(1000);
      t.equal((await caller.call('slow', {}, { timeoutMs: 1 })).error.code, 'TIMEOUT', 'it still gets calls');
      blocked.socket.resume();
      t.ok((await blocked.next('broadcasts_skipped')).data.count > 0);
      blocked.send('tool_execution_completed', { executionId, result: 'kept' });
      t.equal((await ending).result, 'kept');
    },
  },
);
