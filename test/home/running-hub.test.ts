import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { locateHome } from '../../src/home/home.js';
import { HomeLock } from '../../src/home/running-hub.js';
import { startHost } from '../plugin/support/host.js';
import { containing, fits } from '../support/fits.js';
import { Command, run, startHub, temporaryFolder, type Scope } from '../support/hub.js';
import { writeFiles } from '../support/modules.js';
import { freePort } from '../support/ports.js';
import { eventually } from '../support/wait.js';

const POSIX = process.platform !== 'win32';
const locksIn = (home: string) => readdirSync(home).filter((name) => name.endsWith('.lock'));

/** Another program on a port, which even answers as a hub's health check does. Returns the headers that it gets. */
async function takePort(scope: Scope, port: number) {
  const heard: string[] = [];
  const server = createServer((request, response) => {
    heard.push(request.rawHeaders.join());
    response.setHeader('connection', 'close').end('{"status":"ok","engine":"node"}');
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  scope.teardown(() => server.close());
  return heard;
}

const FOLDERS = { 'a home': 'home', 'a home too deep for a socket file': 'long'.repeat(30) };
for (const [what, name] of Object.entries(FOLDERS)) {
  await t.test(`${what} has one hub, running or paused, and a killed one leaves it free`, async (t) => {
    const home = join(temporaryFolder(t), name);
    mkdirSync(join(home, 'tools'), { recursive: true });
    const otherName = POSIX ? join(temporaryFolder(t), 'link') : home.toUpperCase();
    if (POSIX) symlinkSync(home, otherName);
    const first = await startHub(t, { home });
    const refused = { status: 1, stdout: '', stderr: containing(`${first.url} (port ${first.port})`) };
    fits(t, await run(['start', '--home', otherName, '--port', `${first.port}`]), refused);
    if (POSIX) first.process.kill('SIGSTOP');
    fits(t, await run(['start', '--home', home, '--port', '0']), refused);
    if (POSIX) first.process.kill('SIGCONT');
    fits(t, await first.cli(['status']), { status: 0, stdout: containing(`${first.port}`) });

    await first.stop('SIGKILL');
    const next = await startHub(t, { home });
    t.equal(locksIn(home).length, 1);
    await next.stop();
    t.same(
      readdirSync(home).filter((file) => /^(hub-|address)/.test(file)),
      [],
    );
  });
}

await t.test('a home that version 0.1.0 left when it was killed opens as it is', async (t) => {
  const home = temporaryFolder(t);
  const files = JSON.parse(readFileSync(packagePath('test/home/fixtures/killed-home-0.1.0.json'), 'utf8'));
  writeFiles(home, files);
  fits(t, await run(['status', '--home', home]), { status: 1, stderr: /not running \(its home folder/ });
  const hub = await startHub(t, { home });
  fits(t, JSON.parse((await hub.cli(['server', 'list', '--json'])).stdout), [
    { name: 'notes', state: 'disabled' },
  ]);
  for (const name of ['config.json', 'token']) t.equal(readFileSync(join(home, name), 'utf8'), files[name]);
});

await t.test('of starts at the same moment, one wins and the rest name it', async (t) => {
  const home = locateHome(temporaryFolder(t));
  const start = async () => {
    const lock = await HomeLock.take(home);
    t.teardown(() => lock.release());
    lock.publish('ws://127.0.0.1:1234');
    return 'won';
  };
  const endings = await Promise.all(Array.from({ length: 8 }, () => start().catch(({ message }) => message)));
  fits(
    t,
    endings.toSorted((a, b) => a.localeCompare(b)),
    [...Array(7).fill(/port 1234/), 'won'],
  );
});

await t.test("a program on a killed hub's port is sent no token", async (t) => {
  const hub = await startHub(t, { args: ['--port', `${await freePort()}`] });
  const { home, token } = hub;
  const host = await startHost(t, { home });
  const bridge = new Command(['stdio', '--home', home]);
  t.teardown(() => bridge.stop('SIGKILL'));
  const ask = (id: number) => {
    const params = {
      protocolVersion: '2025-11-25',
      capabilities: {},
      clientInfo: { name: 't', version: '1' },
    };
    bridge.process.stdin!.write(`${JSON.stringify({ jsonrpc: '2.0', id, method: 'initialize', params })}\n`);
    return eventually(() => bridge.stdout.includes(`"id":${id}`));
  };
  await ask(1);

  await hub.stop('SIGKILL');
  const heard = await takePort(t, hub.port);
  const asked = ask(2);
  await host.dial(['mcp-hub', `token.${token}`]).closed;
  fits(t, await host.status(), { problem: /has stopped/ });
  fits(t, await hub.cli(['status']), { status: 1, stderr: /not running/ });
  t.same(heard, []);
  await hub.cli(['status', '--url', hub.url]);
  t.equal(heard.length, 1, 'an address that was typed is tried');

  await startHub(t, { home });
  await asked;
  t.notMatch(heard.join(), token);
});

await t.test("--url gets the home's token only if it names that home's hub", async (t) => {
  const hub = await startHub(t);
  const port = await freePort();
  const heard = await takePort(t, port);
  await hub.cli(['status', '--url', `127.0.0.1:${port}`]);
  t.equal(heard.length, 1);
  t.notMatch(heard.join(), hub.token);
  fits(t, await hub.cli(['status', '--url', `http://LocalHost:${hub.port}/`]), { status: 0, stderr: '' });
});
