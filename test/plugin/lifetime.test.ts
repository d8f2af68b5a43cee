import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { containing, fits } from '../support/fits.js';
import { startHub, temporaryFolder } from '../support/hub.js';
import { occupyPort } from '../support/ports.js';
import { eventually } from '../support/wait.js';
import { startHost } from './support/host.js';
import { trackHubPid } from './support/hub-pid.js';

const isSilent = (url: string) =>
  fetch(`${url.replace('ws', 'http')}/healthz`).then(
    () => false,
    () => true,
  );

await t.test('the hub stops cleanly before SillyTavern exits', async (t) => {
  const host = await startHost(t);
  const member = await host.member();
  t.equal(await host.quit(), 0);
  fits(t, await member.closed, { code: 1001 });
  t.notOk(existsSync(join(host.home, 'address')));
  t.notMatch(host.program.stdout, 'will be started again');
});

await t.test('the hub does not outlive a killed SillyTavern', async (t) => {
  const host = await startHost(t);
  const url = host.read('address');
  t.notOk(await isSilent(url));
  await host.program.stop('SIGKILL');
  await t.resolves(eventually(() => isSilent(url)));
});

await t.test('a hub that dies is started again', async (t) => {
  const tracked = trackHubPid(temporaryFolder(t));
  const host = await startHost(t, { env: tracked.env });
  const before = await host.member();
  process.kill(tracked.pid(), 'SIGKILL');
  await before.closed;
  await host.program.printed(/The hub has stopped, and will be started again/);
  await eventually(async () => !(await host.status()).problem);
  fits(t, await (await host.member()).request('get_status'), { type: 'status' });
});

await t.test('a hub that cannot start says why, and starts once that is mended', async (t) => {
  const [home, taken] = [temporaryFolder(t), await occupyPort()];
  writeFileSync(join(home, 'config.json'), JSON.stringify({ port: taken.port }));
  const host = await startHost(t, { home });
  const cause = `Port ${taken.port} is already in use`;
  await host.program.printed(new RegExp(cause));
  fits(t, await host.status(), { relay: true, problem: containing(cause) });
  fits(t, await host.dial().closed, { code: 1006 });

  await taken.release();
  await eventually(async () => !(await host.status()).problem);
  fits(t, await (await host.member()).request('get_status'), { data: { port: taken.port } });
  t.equal(host.program.stdout.split(cause).length, 2, 'it is said once');
});

await t.test('a running hub is used, followed across its restart, and left running', async (t) => {
  const first = await startHub(t);
  const host = await startHost(t, { home: first.home });
  fits(t, host.program.stdout, containing('Using the hub that is already running'));
  fits(t, await (await host.member()).request('get_status'), { data: { port: first.port } });

  await first.stop();
  fits(t, await host.status(), { problem: /has stopped. Start it again/ });
  const second = await startHub(t, { home: first.home });
  fits(t, await (await host.member()).request('get_status'), { data: { port: second.port } });
  await host.quit();
  t.notOk(await isSilent(second.url));
});

await t.test('an address that a killed hub left behind is not taken for a hub', async (t) => {
  const killed = await startHub(t, { config: { port: 0 } });
  await killed.stop('SIGKILL');
  const host = await startHost(t, { home: killed.home });
  t.same(await host.status(), { relay: true });
  fits(t, host.program.stdout, containing('mcp-hub is listening'));
});
