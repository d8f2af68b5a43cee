import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { steps } from '../../../support/peer.js';

await onEachEngine(
  {},
  {
    async 'the id of a running call is refused, and is free once it ends'(t, hub) {
      const [provider, caller, other] = [await hub.guest([]), await hub.guest([]), await hub.guest([])];
      await provider.provide('hold');
      caller.send('execute_tool', { executionId: 'same', name: 'hold' });
      caller.send('execute_tool', { executionId: 'same', name: 'hold' });
      fits(t, await caller.next('error'), {
        error: { code: 'DUPLICATE_EXECUTION' },
        data: { executionId: 'same' },
      });
      other.send('execute_tool', { executionId: 'same', name: 'hold' });
      t.equal((await other.next('tool_execution_failed')).data.error.code, 'DUPLICATE_EXECUTION');

      provider.send('tool_execution_completed', { executionId: 'same', result: 1 });
      t.equal((await caller.next('tool_execution_completed')).data.result, 1);
      other.send('execute_tool', { executionId: 'same', name: 'hold' });
      await other.takeAll();
      t.strictSame(
        (await provider.takeAll()).map(({ data }) => data.executionId),
        ['same', 'same'],
      );
    },

    async 'a late answer cannot settle a new call with the same id'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest(['tool_execution_status'])];
      await provider.provide('late');
      fits(t, await caller.call('late', {}, { executionId: 'id', timeoutMs: 20 }), {
        error: { code: 'TIMEOUT' },
      });
      t.equal((await caller.next(({ data }) => data.status === 'failed')).data.code, 'ERROR_102');
      t.strictSame(steps(await provider.takeAll()), ['execute_tool', 'cancel_execution']);

      const second = caller.call('late', {}, { executionId: 'id' });
      const { executionId } = (await provider.next('execute_tool')).data;
      t.not(executionId, 'id');
      provider.send('tool_execution_completed', { executionId: 'id', result: 'stale' });
      provider.send('tool_execution_completed', { executionId, result: 'fresh' });
      fits(t, await second, { executionId: 'id', result: 'fresh' });
    },

    async 'late answers stay harmless however many a provider owes'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      await provider.provide('forgetful');
      for (let index = 0; index < 1200; index++) {
        caller.send('execute_tool', { executionId: `owed-${index}`, name: 'forgetful' });
        caller.send('cancel_execution', { executionId: `owed-${index}` });
      }
      await caller.takeAll();
      await provider.takeAll();
      caller.send('execute_tool', { executionId: 'owed-0', name: 'forgetful' });
      t.not((await provider.next('execute_tool')).data.executionId, 'owed-0');
    },

    async "only the call's provider can answer it"(t, hub) {
      const [provider, caller, stranger] = [await hub.guest([]), await hub.guest([]), await hub.member([])];
      await provider.provide('mine');
      const call = caller.call('mine', {}, { executionId: 'm' });
      await provider.next('execute_tool');
      stranger.send('tool_execution_completed', { executionId: 'm', result: 'forged' });
      t.strictSame(await stranger.takeAll(), []);
      provider.send('tool_execution_completed', { executionId: 'm', result: 'real' });
      provider.send('tool_execution_completed', { executionId: 'm', result: 'again' });
      t.equal((await call).result, 'real');
      t.strictSame([...(await provider.takeAll()), ...(await caller.takeAll())], []);
    },

    async 'the caller or a member may cancel, and no other guest'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      await provider.provide('cancellable');
      for (const canceller of [caller, await hub.member([])]) {
        const call = caller.call('cancellable');
        const { executionId } = (await provider.next('execute_tool')).data;
        t.equal((await provider.request('cancel_execution', { executionId })).error?.code, 'UNAUTHORIZED');
        canceller.send('cancel_execution', { executionId });
        t.equal((await call).error.code, 'CANCELLED');
        t.strictSame((await provider.next('cancel_execution')).data, { executionId });
      }
    },

    async 'a provider that leaves takes its tools and fails its calls'(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest()];
      await provider.provide('fleeting');
      const call = caller.call('fleeting');
      await provider.next('execute_tool');
      provider.socket.terminate();
      t.equal((await call).error.code, 'PROVIDER_GONE');
      await caller.next(({ type, data }) => type === 'tool_unregistered' && data.name === 'fleeting');
      t.notOk((await caller.toolNames()).includes('fleeting'));
    },

    async 'a caller that leaves has its calls cancelled'(t, hub) {
      const [provider, caller] = [await hub.guest(), await hub.guest([])];
      await provider.provide('unwanted');
      caller.send('execute_tool', { executionId: 'u', name: 'unwanted' });
      await provider.next('execute_tool');
      caller.socket.terminate();
      t.equal((await provider.next('cancel_execution')).data.executionId, 'u');
      fits(t, (await provider.next(({ data }) => data.executionId === 'u' && data.error)).data, {
        error: { code: 'CANCELLED' },
      });
    },

    async "a tool's own timeout applies, and a huge one does not fire at once"(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest([])];
      await provider.provide('impatient', undefined, { timeoutMs: 30 });
      const patient = caller.call('impatient', {}, { executionId: 'patient', timeoutMs: 2 ** 40 });
      fits(t, await caller.call('impatient'), { error: { code: 'TIMEOUT', message: /0.03 s/ } });
      provider.send('tool_execution_completed', { executionId: 'patient', result: 'in time' });
      t.equal((await patient).result, 'in time');
    },
  },
);
