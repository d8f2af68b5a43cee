import { existsSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../support/fits.js';
import { startHub } from '../support/hub.js';

const hub = await startHub(t, { config: { mcpServers: { a: { command: 'no-such-program' } } } });
const [editor, other] = [await hub.member([]), await hub.member([])];
const lock = join(hub.home, 'config.json.lock');

await t.test('while edits wait for the lock the hub serves on, and they keep their order', async (t) => {
  writeFileSync(lock, '');
  const edits = ['disable', 'enable', 'disable'].map((verb) =>
    editor.request(`${verb}_server`, { name: 'a' }),
  );
  const setting = editor.request('change_settings', { logLevel: 'warn' });
  for (const client of [editor, other])
    fits(t, (await client.request('list_servers')).data.servers, [{ state: 'failed' }]);
  rmSync(lock);
  const states = (await Promise.all(edits)).map(({ data }) => data.servers[0].state);
  t.same(states, ['disabled', 'failed', 'disabled']);
  t.equal((await setting).data.logLevel, 'warn');
});

await t.test('a lock that a dead process left is taken over, and a failed edit leaves none', async (t) => {
  for (const [name, status] of [
    ['b', 1],
    ['a', 0],
  ] as const) {
    writeFileSync(lock, '');
    utimesSync(lock, 0, 0);
    t.equal((await hub.cli(['server', 'remove', name])).status, status);
    t.notOk(existsSync(lock));
  }
});

await t.test('commands that edit at the same time undo nothing of one another', async (t) => {
  const names = ['b', 'c', 'd', 'e'];
  const env = { MCP_HUB_HOME: join(hub.home, 'new') };
  await Promise.all(names.map((name) => hub.cli(['server', 'add', name, '--no-wait', 'node'], { env })));
  const listed = JSON.parse((await hub.cli(['server', 'list', '--json'], { env })).stdout);
  t.same(listed.map(({ name }: { name: string }) => name).toSorted(), names);
});
