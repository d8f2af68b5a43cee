import { onEachEngine } from '../../../support/engines.js';
import { steps } from '../../../support/peer.js';

await onEachEngine(
  {},
  {
    async "a guest learns nothing of a member's tool"(t, hub) {
      const [guest, member] = [await hub.guest(), await hub.member([])];
      await member.provide('private', () => 'secret');
      await member.call('private');
      t.notOk((await guest.toolNames()).includes('private'));
      t.equal((await guest.call('private')).error.code, 'UNAUTHORIZED');
      await member.request('unregister_tool', { name: 'private' });
      const heard = await guest.takeAll();
      t.strictSame(steps(heard), ['status failed'], 'only its own refused call');
      t.notMatch(JSON.stringify(heard), /private/);
    },

    async "of a member's call to an open tool, guests get fixed statuses alone"(t, hub) {
      const [provider, watcher] = [await hub.guest(), await hub.guest()];
      const [caller, member] = [await hub.member([]), await hub.member()];
      await provider.provide('open');
      for (const type of ['tool_execution_completed', 'tool_execution_failed']) {
        const call = caller.call('open', { text: 'chat text' });
        const { executionId, args } = (await provider.next('execute_tool')).data;
        t.strictSame(args, { text: 'chat text' });
        provider.send('tool_execution_status', { executionId, status: 'running', message: 'chat text' });
        provider.send(type, {
          executionId,
          result: 'chat text',
          error: { code: 'chat text', message: 'chat text' },
        });
        await call;
      }
      for (const guest of [provider, watcher]) {
        const heard = await guest.takeAll();
        t.strictSame(steps(heard), ['status running', 'status success', 'status running', 'status failed']);
        t.notMatch(JSON.stringify(heard), /chat text/);
      }
      t.equal(steps(await member.takeAll()).length, 10, 'a member hears all of it');
    },

    async "members' requests and broadcasts are closed to guests"(t, hub) {
      const guest = await hub.guest(['status_changed', 'servers_changed']);
      const requests = [
        ['get_status', 'list_calls', 'change_settings', 'create_pairing_code'],
        ['list_servers', 'enable_server', 'disable_server', 'restart_server', 'remove_server'],
        ['propose_server', 'confirm_server', 'list_resources', 'read_resource'],
      ].flat();
      const data = { name: 'a', config: '{}', proposalId: 'a', code: 'a', uri: 'file:///a' };
      for (const type of requests)
        t.equal((await guest.request(type, data)).error?.code, 'UNAUTHORIZED', type);
      const member = await hub.member(['status_changed']);
      await hub.guest();
      await member.next(({ type, data }) => type === 'status_changed' && data.clients === 3);
      t.strictSame(await guest.takeAll(), []);
    },
  },
);
