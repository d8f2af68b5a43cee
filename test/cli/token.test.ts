import t from 'tap';
import { fits } from '../support/fits.js';
import { run, startHub, temporaryFolder } from '../support/hub.js';

const env = { MCP_HUB_TOKEN: 'from-the-variable' };

await t.test('a token that the running hub does not use is not printed', async (t) => {
  const home = temporaryFolder(t);
  const hub = await startHub(t, { home, env });
  fits(t, await hub.cli(['tools']), { status: 0, stderr: /only what a guest sees.*MCP_HUB_TOKEN/ });

  // The first makes the file, and the second finds it.
  for (const args of [['token'], ['token'], ['token', '--rotate']]) {
    const stderr = /does not use the token in .*If it was started with the variable MCP_HUB_TOKEN/;
    fits(t, await hub.cli(args), { status: 1, stdout: /^$/, stderr });
  }
  fits(t, await hub.cli(['token'], { env: { MCP_HUB_TOKEN: 'another' } }), {
    status: 1,
    stdout: /^$/,
    stderr: /this terminal's variable MCP_HUB_TOKEN/,
  });
  t.same(await hub.cli(['token'], { env }), { status: 0, stdout: 'from-the-variable\n', stderr: '' });

  await hub.stop('SIGKILL');
  t.same(await run(['token', '--home', home]), { status: 0, stdout: `${hub.token}\n`, stderr: '' });
});
