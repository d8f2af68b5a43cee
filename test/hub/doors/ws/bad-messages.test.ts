import fc from 'fast-check';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { eventually } from '../../../support/wait.js';

const nested = (depth: number) => JSON.parse('['.repeat(depth) + ']'.repeat(depth));

const TYPES = [
  ['register_tool', 'unregister_tool', 'list_tools', 'subscribe', 'execute_tool', 'cancel_execution'],
  [
    'tool_execution_completed',
    'tool_execution_failed',
    'tool_execution_status',
    'read_resource',
    'get_status',
  ],
  ['change_settings', 'propose_server', 'toString', '__proto__'],
].flat();
const FIELDS = [
  'name',
  'toolName',
  'executionId',
  'args',
  'result',
  'schema',
  'error',
  'events',
  'timeoutMs',
  'requestId',
];

await onEachEngine(
  { config: { limits: { maxMessageBytes: 100_000, maxTools: 20, maxCallsPerConnection: 3 } } },
  {
    async 'each fault gets an error, and the connection stays open'(t, hub) {
      const [sender, watcher] = [await hub.guest([]), await hub.guest(['tool_execution_failed'])];
      const frames = [
        '',
        '{',
        'null',
        '[]',
        '7',
        '{"type":7}',
        '{"type":"toString"}',
        Buffer.from('{"type":"list_tools"}'),
      ];
      frames.push('{"type":"execute_tool"}', '{"type":"list_tools","data":3}', '{"type":"list_tools"} x');
      for (const frame of frames) {
        sender.socket.send(frame);
        fits(t, await sender.next('error'), { error: { code: 'INVALID_MESSAGE' }, data: {} }, String(frame));
      }
      sender.send('execute_tool', { executionId: 'e', requestId: 0, name: 5 });
      fits(t, await sender.next('error'), {
        error: { message: /data\.name/ },
        data: { executionId: 'e', requestId: 0 },
      });
      sender.socket.send('{"type":"list_tools","data":{"requestId":9007199254740993}}');
      const { error, data } = await sender.next('error');
      t.match(error.message, /data\.requestId.*as a string/);
      t.strictSame(data, {}, 'a rounded id is not repeated');
      sender.socket.send('{"type":"list_tools"}');
      t.ok((await sender.next('tools')).data.tools);
      t.strictSame(await watcher.takeAll(), []);
    },

    async 'nesting stops at 128 levels'(t, hub) {
      const peer = await hub.guest([]);
      await peer.provide('deep', () => 'fine');
      t.equal((await peer.call('deep', nested(126))).result, 'fine');
      fits(t, (await peer.call('deep', nested(127))).error, { code: 'INVALID_MESSAGE', message: /128/ });
    },

    async 'an oversize call is refused, and an oversize answer fails its call at once'(t, hub) {
      const peer = await hub.guest([]);
      await peer.provide('large', () => 'x'.repeat(100_000));
      fits(t, (await peer.call('large', { text: 'x'.repeat(100_000) })).error, { code: 'MESSAGE_TOO_LARGE' });
      fits(t, (await peer.call('large')).error, {
        code: 'TOOL_EXECUTION_FAILED',
        message: /limit is 100000/,
      });
      t.equal((await peer.next('error')).error?.code, 'MESSAGE_TOO_LARGE');
    },

    async 'calls in flight and tools are bounded'(t, hub) {
      const peer = await hub.guest([]);
      await peer.provide('held');
      for (const executionId of ['1', '2', '3']) peer.send('execute_tool', { executionId, name: 'held' });
      fits(t, (await peer.call('held')).error, { code: 'OVERLOADED', message: /maxCallsPerConnection/ });
      const replies = await Promise.all(
        Array.from({ length: 20 }, (_, index) => peer.provide(`tool${index}`)),
      );
      fits(t, replies.at(-1)?.error, { code: 'OVERLOADED', message: /maxTools/ });
      t.equal((await peer.toolNames()).length, 20);
    },

    async 'no mangled message harms the hub or leaves anything behind'(t, hub) {
      const [sender, member] = [await hub.guest(), await hub.member([])];
      const value = fc.oneof(fc.constantFrom('a', 'b', {}, null, 1), fc.jsonValue({ maxDepth: 3 }));
      const message = fc.record({
        type: fc.constantFrom(...TYPES),
        data: fc.dictionary(fc.constantFrom(...FIELDS), value),
      });
      for (const [sample, cut] of fc.sample(fc.tuple(message, fc.nat(400)), { seed: 11, numRuns: 3000 })) {
        const text = JSON.stringify(sample);
        sender.socket.send(text.slice(0, cut) + text.slice(cut + 1));
      }
      const codes = new Set((await sender.takeAll()).map(({ error }) => error?.code));
      t.ok(codes.has('INVALID_MESSAGE') && !codes.has('SERVER_ERROR'));
      sender.socket.close();
      await eventually(async () => (await member.request('get_status')).data.clients === 1);
      t.equal((await member.request('get_status')).data.callsInFlight, 0);
    },
  },
);
