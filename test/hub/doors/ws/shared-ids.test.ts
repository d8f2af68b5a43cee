import { randomUUID } from 'node:crypto';
import { onEachEngine } from '../../../support/engines.js';
import type { Peer } from '../../../support/peer.js';

const idsHeardBy = async (peer: Peer) => [
  ...new Set((await peer.takeAll()).flatMap(({ data }) => data.executionId ?? [])),
];

await onEachEngine(
  {},
  {
    async 'two clients that count from 1 each get their own results'(t, hub) {
      await (await hub.guest([])).provide('echo', (args) => args);
      const callers = [await hub.guest(), await hub.guest()];
      for (const [who, caller] of callers.entries()) await caller.call('echo', { who });
      const count = async (caller: Peer, who: number) => {
        const wrong = [];
        for (let id = 1; id <= 40; id++) {
          caller.send('execute_tool', { executionId: `${id}`, name: 'echo', args: { who } });
          const { data } = await caller.next(
            ({ type, data }) => /completed|failed/.test(type) && data.executionId === `${id}`,
          );
          if (data.result?.who !== who && data.error?.code !== 'DUPLICATE_EXECUTION') wrong.push(data);
        }
        return wrong;
      };
      t.strictSame(await Promise.all(callers.map(count)), [[], []]);
    },

    async "another's id is marked for those who have called, unless it is a UUID new to them"(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      const [watcher, both] = [await hub.guest(), await hub.guest()];
      await provider.provide('work', (_args, executionId) =>
        provider.send('tool_execution_status', { executionId, status: 'running' }),
      );
      const [reused, fresh] = [randomUUID(), randomUUID()];
      await both.call('missing', {}, { executionId: reused });
      await both.takeAll();
      for (const executionId of ['1', reused, fresh]) await caller.call('work', {}, { executionId });
      t.strictSame(await idsHeardBy(watcher), ['1', reused, fresh]);
      t.strictSame(await idsHeardBy(both), ['other:1', `other:${reused}`, fresh]);
    },

    async 'a provider that also calls gets its requests under ids made by the hub'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      await provider.provide('own_id', (_args, executionId) => executionId);
      t.equal((await caller.call('own_id', {}, { executionId: '1' })).result, '1');
      await provider.call('missing');
      t.match((await caller.call('own_id', {}, { executionId: '2' })).result, /^hub-/);
    },

    async "a late cancel spares another's call with that id, and a marked id cancels it"(t, hub) {
      const [provider, late, other] = [await hub.member([]), await hub.member([]), await hub.member([])];
      await provider.provide('never');
      await late.call('missing', {}, { executionId: '1' });
      const ending = other.call('never', {}, { executionId: '1' });
      await provider.next('execute_tool');
      late.send('cancel_execution', { executionId: '1' });
      t.equal((await late.request('get_status')).data.callsInFlight, 1);
      late.send('cancel_execution', { executionId: 'other:1' });
      t.equal((await ending).error.code, 'CANCELLED');
    },
  },
);
