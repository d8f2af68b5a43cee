import t from 'tap';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MockProgram, nodeEntry, SDK_SERVER, serveProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const programs = {
  exits: new MockProgram(t, { onProbe: 'exit' }),
  silent: new MockProgram(t, { onProbe: 'silence' }),
  slow2026: new MockProgram(t, { modern: true, waitFor: 'go' }),
};
const { origin } = await serveProgram(t, [SDK_SERVER, 'http']);
const { member, reaches, begin } = await hubWithServers(t, {
  stdio: nodeEntry(SDK_SERVER),
  http: { url: `${origin}/mcp` },
  ...Object.fromEntries(Object.entries(programs).map(([name, program]) => [name, program.entry()])),
});

for (const name of ['stdio', 'http']) {
  await t.test(`the official SDK's 2026-only server works over ${name}`, async (t) => {
    t.equal(
      textOf(await member.call(`${name}__where`, { region: 'nörth' })),
      'nörth',
      'with its argument in a header',
    );
    t.notMatch((await member.request('list_tools')).text, /x-mcp-header/);

    const waiting = begin(`${name}__wait`);
    t.equal((await waiting.progress()).message, 'waiting');
    waiting.cancel();
    await eventually(async () => textOf(await member.call(`${name}__cancellations`)) === '1');

    await member.call(`${name}__grow`);
    await eventually(async () => (await member.toolNames()).includes(`${name}__grown`));
  });
}

await t.test('finding the era starts no server twice', async (t) => {
  programs.slow2026.release();
  for (const [name, program] of Object.entries(programs)) {
    await reaches(name, 'ready');
    t.equal(program.pids.length, 1, name);
  }
});
