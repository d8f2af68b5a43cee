import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { eventually } from '../../../support/wait.js';

await onEachEngine(
  {},
  {
    async 'a registration is answered once, broadcast, and listed'(t, hub) {
      const [provider, watcher] = [await hub.guest(), await hub.guest()];
      const schema = { type: 'object', properties: { city: { type: 'string' } } };
      const { requestId: _, ...tool } = (
        await provider.provide('weather', undefined, { schema, description: 'Sky' })
      ).data;
      fits(t, tool, { name: 'weather', schema, description: 'Sky', source: 'provider', revision: /^\w+$/ });
      t.strictSame((await watcher.next(({ data }) => data.name === 'weather')).data, tool);
      t.strictSame((await watcher.request('list_tools')).data.tools.at(-1), tool);

      t.equal((await watcher.request('unregister_tool', { name: 'weather' })).error?.code, 'UNAUTHORIZED');
      t.equal((await provider.request('unregister_tool', { name: 'weather' })).type, 'tool_unregistered');
      t.strictSame((await watcher.next('tool_unregistered')).data, { name: 'weather' });
      t.equal((await provider.request('unregister_tool', { name: 'weather' })).error?.code, 'TOOL_NOT_FOUND');
      t.strictSame(
        (await provider.takeAll()).filter(({ data }) => data.name === 'weather'),
        [],
        'no reply is repeated as a broadcast',
      );
    },

    async 'bad names and schemas are refused'(t, hub) {
      const provider = await hub.guest([]);
      for (const name of ['', 'two words', 'a__b', 'x'.repeat(129), 'é', 'line\n']) {
        t.equal((await provider.provide(name)).error?.code, 'INVALID_NAME', JSON.stringify(name));
      }
      const tooLarge = { description: 'x'.repeat(2 ** 20) };
      const elsewhere = { $ref: 'https://example.com/schema' };
      for (const schema of [
        null,
        [],
        'object',
        { type: 'text' },
        { $ref: '#/$defs/none' },
        { $ref: '#anchor' },
        { enum: [] },
        { pattern: '[' },
        elsewhere,
        tooLarge,
      ]) {
        t.equal((await provider.provide('valid', undefined, { schema })).error?.code, 'INVALID_SCHEMA');
      }
      fits(t, (await provider.request('register_tool', { name: 'valid' })).error, {
        code: 'INVALID_MESSAGE',
        message: /data\.schema/,
      });
      t.equal((await provider.provide('constructor')).type, 'tool_registered');
    },

    async 'a revision follows the definition and the origin'(t, hub) {
      const [guest, member] = [await hub.guest([]), await hub.member([])];
      const revisionOf = async (peer: typeof guest, fields = {}) =>
        (await peer.provide('versioned', () => 'ran', fields)).data.revision;
      const first = await revisionOf(guest);
      t.equal(await revisionOf(guest), first);
      const described = await revisionOf(guest, { description: 'new' });
      fits(t, await member.call('versioned', {}, { revision: first }), { error: { code: 'TOOL_NOT_FOUND' } });
      fits(t, await member.call('versioned', {}, { revision: described }), { result: 'ran' });
      const all = [
        first,
        described,
        await revisionOf(guest, { schema: { type: 'object' } }),
        await revisionOf(member),
      ];
      t.equal(new Set(all).size, 4);
      const dice = await guest.provide('dice', undefined, {
        description: 'Rolls 骰子',
        schema: { title: '骰' },
      });
      t.equal(dice.data.revision, 'a1c9ee285d14290e7a297811993c01f1', 'saved approvals rely on its value');
    },

    async "a member takes a guest's name, and not the other way round"(t, hub) {
      const [guest, watcher, member] = [await hub.guest([]), await hub.guest(), await hub.member([])];
      await guest.provide('contested', () => 'guest');
      t.equal((await member.provide('contested', () => 'member')).type, 'tool_registered');
      t.strictSame((await guest.next('tool_unregistered')).data, { name: 'contested' });
      await watcher.next(({ type, data }) => type === 'tool_unregistered' && data.name === 'contested');
      t.equal((await guest.provide('contested')).error?.code, 'TOOL_EXISTS');
      t.equal((await member.call('contested')).result, 'member');
      await member.request('unregister_tool', { name: 'contested' });
      t.notOk((await member.toolNames()).includes('contested'), 'the guest does not get it back');
    },

    async 'a half-dead holder is dropped so that a retry succeeds, and a live one is kept'(t, hub) {
      const [dead, alive, newcomer] = [await hub.guest([]), await hub.guest([]), await hub.guest([])];
      await dead.provide('abandoned');
      await alive.provide('kept', () => 'still here');
      dead.socket.pause();
      t.equal((await newcomer.provide('kept')).error?.code, 'TOOL_EXISTS');
      t.equal((await newcomer.provide('abandoned')).error?.code, 'TOOL_EXISTS');
      await eventually(async () => (await newcomer.provide('abandoned')).type === 'tool_registered');
      t.equal((await newcomer.call('kept')).result, 'still here');
    },

    async 'a guest neither displaces a silent member nor takes the name that it has lost'(t, hub) {
      const [silent, silentGuest, guest] = [await hub.member([]), await hub.guest([]), await hub.guest([])];
      const member = await hub.member([]);
      await silent.provide('notes', () => 'member');
      await silentGuest.provide('clock');
      for (const { socket } of [silent, silentGuest]) socket.pause();
      t.equal((await guest.provide('notes')).error?.code, 'TOOL_EXISTS');
      // By the time that this guest has been dropped, the member would have been.
      await eventually(async () => (await guest.provide('clock')).type === 'tool_registered');
      fits(t, await hub.logged(/was dropped/), {
        level: 'warn',
        role: 'guest',
        reason: /did not answer a ping/,
      });
      t.equal((await guest.provide('notes')).error?.code, 'TOOL_EXISTS');
      silent.socket.resume();
      t.equal((await member.call('notes')).result, 'member');

      silent.socket.terminate();
      await eventually(async () => !(await member.toolNames()).includes('notes'));
      fits(t, (await guest.provide('notes')).error, { code: 'TOOL_EXISTS', message: /kept for 10 minutes/ });
      t.equal((await member.provide('notes')).type, 'tool_registered');
      await member.request('unregister_tool', { name: 'notes' });
      t.equal((await guest.provide('notes')).type, 'tool_registered', 'a name that was given up is free');
    },

    async 'subscribe narrows the broadcasts'(t, hub) {
      const [provider, watcher] = [await hub.guest([]), await hub.guest([])];
      const events = ['tool_execution_completed'];
      fits(t, await watcher.request('subscribe', { events }), { type: 'subscribed', data: { events } });
      t.equal((await watcher.request('subscribe', { events: ['nonsense'] })).error?.code, 'INVALID_MESSAGE');
      await provider.provide('narrow', () => 1);
      await provider.call('narrow');
      t.strictSame(
        (await watcher.takeAll()).map(({ type }) => type),
        events,
      );
    },
  },
);
