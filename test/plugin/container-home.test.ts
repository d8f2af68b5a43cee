import { mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { containing, fits } from '../support/fits.js';
import { temporaryFolder, type Scope } from '../support/hub.js';
import { eventually } from '../support/wait.js';
import { startHost } from './support/host.js';

/** Each container has a new user folder. */
function newContainer(scope: Scope) {
  const user = temporaryFolder(scope);
  return { KUBERNETES_SERVICE_HOST: '127.0.0.1', HOME: user, USERPROFILE: user, MCP_HUB_HOME: undefined };
}

function folderAt(...path: string[]): string {
  mkdirSync(join(...path), { recursive: true });
  return realpathSync(join(...path));
}

await t.test("what the hub and its servers keep outlasts SillyTavern's container", async (t) => {
  const cwd = temporaryFolder(t);
  const home = folderAt(cwd, 'config/mcp-hub');
  const keepsNotes = `require('fs').writeFileSync(process.env.HOME + '/notes', '')`;
  const mcpServers = { notes: { command: process.execPath, args: ['-e', keepsNotes] } };
  writeFileSync(join(home, 'config.json'), JSON.stringify({ port: 0, mcpServers }));
  const env = newContainer(t);
  const first = await startHost(t, { home, cwd, env });
  fits(t, first.program.stdout, containing(`keeps everything in ${home}`));
  fits(t, first.program.stdout, containing(`type: MCP_HUB_HOME="${home}" node`));
  const token = first.read('token');
  await eventually(() => readdirSync(home).includes('notes'));
  await first.quit();
  t.same(readdirSync(env.HOME), []);

  const second = await startHost(t, { home, cwd, env: newContainer(t) });
  const welcome = await second.dial(['mcp-hub', `bearer.${token}`]).next('welcome');
  t.equal(welcome.data.role, 'member');
});

await t.test('MCP_HUB_HOME still decides', async (t) => {
  const [cwd, home] = [temporaryFolder(t), temporaryFolder(t)];
  const volume = folderAt(cwd, 'config');
  const host = await startHost(t, { home, cwd, env: { ...newContainer(t), MCP_HUB_HOME: home } });
  await host.member();
  t.same(readdirSync(volume), []);
});

await t.test('in an image without a config folder, the plugin asks for a volume', async (t) => {
  const env = newContainer(t);
  const host = await startHost(t, { home: folderAt(env.HOME, '.mcp-hub'), cwd: temporaryFolder(t), env });
  await host.member();
  fits(t, host.program.stdout, containing('Set MCP_HUB_HOME to a folder in a volume'));
});
