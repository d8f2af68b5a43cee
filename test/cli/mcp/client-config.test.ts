import t from 'tap';
import { fits } from '../../support/fits.js';
import { run, startHub } from '../../support/hub.js';

const FORMS = [['client-config'], ['client-config', '--http']];
const entryIn = ({ stdout }: { stdout: string }) => JSON.parse(stdout).mcpServers['mcp-hub'];

await t.test('an entry is printed only if the running hub would take its token', async (t) => {
  const first = await startHub(t);
  const { home } = first;
  const stored = { Authorization: `Bearer ${first.token}` };
  const printed = entryIn(await first.cli(['client-config', '--http']));
  t.strictSame(printed, { type: 'http', url: `${first.httpUrl}/mcp`, headers: stored });
  await first.stop();

  const env = { MCP_HUB_TOKEN: 'from-the-variable' };
  const hub = await startHub(t, { home, env });
  for (const args of FORMS) {
    fits(t, await hub.cli(args), { status: 1, stdout: /^$/, stderr: /not known here.*MCP_HUB_TOKEN/ });
    const mistaken = await hub.cli(args, { env: { MCP_HUB_TOKEN: 'another' } });
    fits(t, mistaken, { status: 1, stdout: /^$/, stderr: /this terminal's variable MCP_HUB_TOKEN/ });
  }
  t.strictSame(entryIn(await hub.cli(['client-config'], { env })).env, env);
  t.strictSame(entryIn(await hub.cli(['client-config', '--http'], { env })).headers, {
    Authorization: 'Bearer from-the-variable',
  });

  await hub.stop();
  fits(t, entryIn(await run(['client-config', '--home', home])), { command: process.execPath });
  const forLater = await run(['client-config', '--http', '--home', home, '--url', hub.url]);
  t.strictSame(entryIn(forLater).headers, stored);
});
