import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { steps } from '../../../support/peer.js';

const SUCCESS = ['started', 'status running', 'completed', 'status success'];

await onEachEngine(
  {},
  {
    async 'one script provides, a second calls, a third watches'(t, hub) {
      const [provider, caller, watcher] = [await hub.guest(), await hub.guest(), await hub.guest()];
      await provider.provide('add', ({ a, b }) => a + b);
      caller.send('execute_tool', { executionId: 'sum', name: 'add', args: { a: 2, b: 3 } });
      await watcher.next(({ type }) => type === 'tool_registered');
      await caller.next(({ data }) => data.status === 'success');

      const seen = await watcher.takeAll();
      t.strictSame(steps(seen), SUCCESS);
      t.strictSame(seen[0]!.data, { executionId: 'sum', name: 'add', args: { a: 2, b: 3 } });
      t.strictSame(seen[2]!.data, { executionId: 'sum', result: 5 });
      t.strictSame(steps(await caller.takeAll()), SUCCESS.slice(0, 3), 'the caller hears each once');
      t.strictSame(steps(await provider.takeAll()), SUCCESS);
    },

    async 'a first frame needs no handshake, and toolName stands for name'(t, hub) {
      await (await hub.guest([])).provide('greet', () => 'hello');
      const caller = hub.dial();
      caller.socket.on('open', () =>
        caller.send('execute_tool', { executionId: 'x', toolName: 'greet', extra: 1 }),
      );
      t.equal((await caller.next('tool_execution_completed')).data.result, 'hello');
      fits(t, caller.inbox[0], { type: 'welcome', data: { role: 'guest', limits: { maxDepth: 128 } } });
      fits(t, await caller.call('greet', {}, { toolName: 'other' }), { error: { code: 'INVALID_MESSAGE' } });
    },

    async 'without subscriptions, a caller gets progress and the ending alone'(t, hub) {
      const [provider, caller, watcher] = [await hub.guest([]), await hub.guest([]), await hub.guest()];
      await provider.provide('slow');
      caller.send('execute_tool', { executionId: 'p', name: 'slow' });
      t.strictSame((await provider.next('execute_tool')).data, { executionId: 'p', name: 'slow', args: {} });
      provider.send('tool_execution_status', { executionId: 'p', status: 'running', message: 'half way' });
      provider.send('tool_execution_status', {
        executionId: 'p',
        status: 'success',
        message: 'not mine to say',
      });
      provider.send('tool_execution_completed', { executionId: 'p' });

      t.strictSame(await provider.takeAll(), []);
      t.strictSame(
        (await caller.takeAll()).map(({ data }) => data),
        [
          { executionId: 'p', status: 'running', message: 'half way' },
          { executionId: 'p', result: null },
        ],
      );
      t.strictSame(steps(await watcher.takeAll()), SUCCESS.toSpliced(1, 0, 'status running'));
    },

    async "a provider's failure keeps its code and gets a numbered status"(t, hub) {
      const [provider, caller] = [await hub.guest([]), await hub.guest()];
      await provider.provide('fails');
      const endings = [];
      for (const error of [{ code: 'NO_DICE', message: 'Out of dice' }, 'Plain text', 7]) {
        caller.send('execute_tool', { executionId: 'f', name: 'fails' });
        await provider.next('execute_tool');
        provider.send('tool_execution_failed', { executionId: 'f', error });
        endings.push((await caller.next('tool_execution_failed')).data.error);
        t.equal((await caller.next(({ data }) => data.status === 'failed')).data.code, 'ERROR_103');
      }
      fits(t, endings, [
        { code: 'NO_DICE', message: 'Out of dice' },
        { code: 'TOOL_EXECUTION_FAILED', message: 'Plain text' },
        { code: 'TOOL_EXECUTION_FAILED', message: /gave no reason/ },
      ]);
    },

    async 'a refused call is told to its caller alone'(t, hub) {
      const [provider, caller, watcher] = [await hub.guest(), await hub.guest(), await hub.member()];
      await provider.provide('typed', undefined, { schema: { properties: { count: { type: 'integer' } } } });
      caller.send('execute_tool', { executionId: 'a', name: 'missing' });
      caller.send('execute_tool', { executionId: 'b', name: 'typed', args: { count: '5' } });

      fits(t, (await caller.takeAll()).slice(-4), [
        { type: 'tool_execution_failed', data: { executionId: 'a', error: { code: 'TOOL_NOT_FOUND' } } },
        { data: { executionId: 'a', status: 'failed', code: 'ERROR_100' } },
        { data: { error: { code: 'INVALID_ARGUMENTS', message: /"count" must be integer/ } } },
        { data: { executionId: 'b', status: 'failed', code: 'ERROR_101' } },
      ]);
      t.strictSame(steps([...(await watcher.takeAll()), ...(await provider.takeAll())]), []);
    },

    async 'arguments and results arrive as they were sent'(t, hub) {
      const [provider, caller, watcher] = [await hub.guest([]), await hub.guest([]), await hub.guest()];
      await provider.provide('exact', undefined, { schema: { type: 'object' } });
      for (const padding of ['', '骰子🎲'.repeat(100_000)]) {
        const value = `{ "id":9007199254740993, "__proto__":{"a":1e400},\n"text":"\\u00e9${padding}"}`;
        caller.socket.send(
          `{"type":"execute_tool","data":{"args":${value},"executionId":"e","name":"exact"}}`,
        );
        t.ok((await provider.next('execute_tool')).text.includes(value));
        provider.socket.send(
          `{"data":{"executionId":"e","result":${value}},"type":"tool_execution_completed"}`,
        );
        t.ok((await caller.next('tool_execution_completed')).text.includes(value));
        t.ok((await watcher.next('tool_execution_started')).text.includes(value));
        t.ok((await watcher.next('tool_execution_completed')).text.includes(value));
      }
    },

    async 'null arguments mean none'(t, hub) {
      const peer = await hub.guest([]);
      await peer.provide('mirror', (args) => args, { schema: { type: 'object' } });
      t.strictSame((await peer.call('mirror', null)).result, {});
    },

    async 'members read the running and the recent calls'(t, hub) {
      const peer = await hub.member([]);
      await peer.provide('long', () => 'x'.repeat(100_000));
      await peer.provide('never');
      await peer.call('long', { n: 1 });
      peer.send('execute_tool', { executionId: 'open', name: 'never' });

      const [ended, running] = (await peer.request('list_calls')).data.calls.slice(-2);
      fits(t, ended, {
        name: 'long',
        status: 'success',
        argsPreview: '{"n":1}',
        resultPreview: /^"x{2047}…$/,
      });
      fits(t, running, { executionId: 'open', status: 'running' });
      t.ok(Math.abs(running.startedAt - Date.now()) < 60_000, 'times are wall-clock times');
      await Promise.all(Array.from({ length: 250 }, () => peer.call('missing')));
      const { calls } = (await peer.request('list_calls')).data;
      t.equal(calls.length, 201, 'the record is bounded');
      fits(t, calls[0], { status: 'failed', error: { code: 'TOOL_NOT_FOUND', message: /"missing"/ } });
      t.equal(calls[0].resultPreview, undefined);
    },
  },
);
