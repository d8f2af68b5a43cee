import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../support/fits.js';
import { startHub } from '../../support/hub.js';
import { MockProgram } from '../../support/servers/programs.js';
import { eventually } from '../../support/wait.js';

const [first, second] = [new MockProgram(t), new MockProgram(t)];
const both = { first: first.entry(), second: second.entry() };
const hub = await startHub(t, { config: { mcpServers: { first: both.first } } });
const member = await hub.member([]);
const path = join(hub.home, 'config.json');
// Unlike listing the servers, listing the tools does not make the hub read the file.
const has = async (tool: string) => (await member.toolNames()).includes(tool);
await eventually(() => has('first__echo'));

await t.test('a save applies by itself, and a bad entry stops no other', async (t) => {
  hub.writeConfig(`// new\n${JSON.stringify({ servers: { bad: { url: 5 }, ...both } })}`);
  await eventually(() => has('second__echo'));
  fits(t, await hub.logged((record) => record.server === 'bad'), { msg: /must be text/ });
  t.equal(first.pids.length, 1);
});

await t.test('a broken, empty or missing file keeps what runs', async (t) => {
  hub.writeConfig('{\n  "mcpServers": {\n    "a": {}\n    "b": {}\n  }\n}');
  await hub.logged(/line 4, column 5: a comma is missing/);
  fits(t, await hub.cli(['server', 'list']), { status: 0, stdout: /^second +ready/m, stderr: /line 4/ });
  fits(t, await hub.cli(['server', 'disable', 'first']), { status: 2, stderr: /line 4/ });

  const complaints = () => hub.records.filter(({ msg }) => /empty or gone/.test(msg)).length;
  hub.writeConfig('');
  const before = await eventually(complaints);
  rmSync(path);
  await eventually(() => complaints() > before);
  for (const name of ['first', 'second']) t.ok((await member.call(`${name}__echo`, {})).result);
  t.same([first.pids.length, second.pids.length], [1, 1]);
});

await t.test('a file that is renamed into place restarts only what changed', async (t) => {
  writeFileSync(
    `${path}.new`,
    JSON.stringify({ mcpServers: { ...both, second: second.entry({ env: { A: 'b' } }) } }),
  );
  renameSync(`${path}.new`, path);
  await eventually(() => second.pids.length === 2);
  t.same([first.livePids, second.livePids], [[first.pids[0]], [second.pids[1]]]);
});
