import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { WebSocketServer } from 'ws';
import { locateHome } from '../../src/home/home.js';
import { HomeLock } from '../../src/home/running-hub.js';
import { containing, fits } from '../support/fits.js';
import { temporaryFolder } from '../support/hub.js';
import { freePort } from '../support/ports.js';
import { eventually } from '../support/wait.js';
import { startHost } from './support/host.js';

const host = await startHost(t);

await t.test('a browser pairs with the code on the console, and calls a tool', async (t) => {
  t.same(await host.status(), { relay: true });
  const [, code] = await host.program.printed(/^\[mcp-hub\] Pairing code: (\S+)\r?\n\[mcp-hub\] Type it/m);
  const browser = host.dial(['mcp-hub', `pair.${code}`], { origin: 'http://192.0.2.1:8000' });
  fits(t, await browser.next('welcome'), { data: { role: 'member', token: host.read('token') } });
  t.equal(browser.socket.protocol, 'mcp-hub');

  await (await host.member()).provide('echo', (args) => args);
  const large = { text: 'é'.repeat(1_000_000) };
  t.ok((await browser.call('echo', large)).result.text === large.text);
});

await t.test('a relayed connection is never a guest', async (t) => {
  const lookingLocal = [{}, { origin: 'http://localhost:8000' }, { headers: { forwarded: '' } }];
  for (const options of lookingLocal) {
    const peer = host.dial([], options);
    fits(t, await peer.closed, { code: 4401, reason: /needs its token/ });
    t.same(peer.inbox, []);
  }
});

await t.test('a handshake that the hub does not accept opens no way to it', async (t) => {
  const head = (path: string, more: string) =>
    `GET ${path} HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n${more}\r\n`;
  const socket = connect(host.port, '127.0.0.1');
  socket.write(head('/api/plugins/mcp-hub/ws', ''));
  t.match(await text(socket), /^HTTP\/1.1 502/, 'and the connection is closed');

  const plain = await fetch(`http://${host.base}/ws`);
  t.equal(plain.status, 426);
  fits(t, await plain.text(), containing('let it pass WebSockets on'));
});

await t.test("a connection outlasts the web server's request timeout", async (t) => {
  const member = await host.member();
  await member.toolNames();
  const unfinished = connect(host.port, '127.0.0.1');
  unfinished.write('GET / HTTP/1.1\r\n');
  t.match(await text(unfinished), /^HTTP\/1.1 408/);
  fits(t, await member.request('get_status'), { type: 'status' });
});

await t.test('a client that vanishes is gone from the hub too', async (t) => {
  const [leaver, stayer] = [await host.member(), await host.member()];
  await leaver.provide('fleeting');
  leaver.socket.terminate();
  fits(t, await stayer.next('tool_unregistered'), { data: { name: 'fleeting' } });
});

await t.test('the relay follows the hub to another port', async (t) => {
  const port = await freePort();
  await (await host.member()).request('change_settings', { port });
  fits(t, await (await host.member()).request('get_status'), { data: { port } });
});

await t.test("the hub gets none of SillyTavern's secrets, and no token that the client lacks", async (t) => {
  const server = createServer();
  const received: any[] = [];
  new WebSocketServer({ server }).on('connection', (_socket, { headers }) => received.push(headers));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close());
  const home = temporaryFolder(t);
  const lock = await HomeLock.take(locateHome(home));
  lock.publish(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`);
  t.teardown(() => lock.release());
  writeFileSync(join(home, 'token'), 'secret');

  const { dial } = await startHost(t, { home });
  const headers = { cookie: 'session=1', authorization: 'Basic dTpw', 'x-csrf-token': 'x' };
  dial(['mcp-hub'], { headers, origin: 'https://chat.example.com', perMessageDeflate: false });
  const handshake = await eventually(() => received[0]);
  t.same(Object.keys(handshake).sort(), [
    'connection',
    'forwarded',
    'host',
    'origin',
    'sec-websocket-key',
    'sec-websocket-protocol',
    'sec-websocket-version',
    'upgrade',
  ]);
  t.equal(handshake['sec-websocket-protocol'], 'mcp-hub');
});
