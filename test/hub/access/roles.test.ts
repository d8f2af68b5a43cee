import { once } from 'node:events';
import { get } from 'node:http';
import { networkInterfaces } from 'node:os';
import t from 'tap';
import { isLoopbackAddress } from '../../../src/base/platform/loopback.js';
import { onEachEngine } from '../../support/engines.js';
import { fits } from '../../support/fits.js';
import { startHub, type TestHub } from '../../support/hub.js';
import { Peer } from '../../support/peer.js';
import { eventually } from '../../support/wait.js';

/** The role that the hub grants, or the code with which it closes before any message. */
async function verdict(peer: Peer) {
  let code: number | undefined;
  void peer.closed.then((closure) => (code = closure.code));
  return eventually(() => peer.inbox[0]?.data.role ?? code);
}

const withHeaders = (hub: TestHub, headers: Record<string, string>) => verdict(hub.dial([], { headers }));
const hasIpv6 = Object.values(networkInterfaces()).some((list) =>
  list?.some(({ address }) => address === '::1'),
);

await onEachEngine(
  {},
  {
    async 'a local program or page is a guest'(t, hub) {
      const cases: Record<string, string>[] = [
        {},
        { origin: 'http://localhost:8000' },
        { origin: 'https://[::1]' },
        { host: 'LOCALHOST:5005' },
        { authorization: 'Basic dXNlcjpwYXNz' },
        { cookie: `session=${'x'.repeat(16_000)}` },
      ];
      for (const headers of cases)
        t.equal(await withHeaders(hub, headers), 'guest', Object.keys(headers).join());
      if (!hasIpv6) return;
      const overIpv6 = new Peer(`ws://[::1]:${hub.port}`);
      t.equal(await verdict(overIpv6), 'guest');
      overIpv6.socket.close();
    },

    async 'anyone else needs the token'(t, hub) {
      const cases: Record<string, string>[] = [
        { origin: 'https://example.com' },
        { origin: 'null' },
        { origin: 'http://localhost.example.com' },
        { origin: 'chrome-extension://localhost' },
        { host: 'example.com' },
        { host: '127.0.0.1.example.com' },
        { forwarded: 'for=127.0.0.1' },
        { 'x-forwarded-proto': 'https' },
        { 'x-forwarded-for': '' },
        { 'x-real-ip': '127.0.0.1' },
      ];
      for (const headers of cases) {
        t.equal(await withHeaders(hub, headers), 4401, JSON.stringify(headers));
        t.equal(await withHeaders(hub, { ...headers, authorization: `bearer ${hub.token}` }), 'member');
      }
    },

    async 'a wrong credential never falls back to guest'(t, hub) {
      for (const authorization of ['Bearer wrong', 'Bearer', `Bearer ${hub.token}x`]) {
        t.equal(await withHeaders(hub, { authorization }), 4401);
      }
      const refused = hub.dial(['mcp-hub', 'bearer.wrong']);
      fits(t, await refused.closed, { code: 4401, reason: /^[ -~]+$/ });
      t.equal(refused.socket.protocol, 'mcp-hub');
      t.strictSame(refused.inbox, []);
    },

    async 'a browser presents the token as a subprotocol, never in the URL'(t, hub) {
      const browser = hub.dial(['mcp-hub', `bearer.${hub.token}`], { origin: 'https://example.com' });
      t.equal(await verdict(browser), 'member');
      t.equal(browser.socket.protocol, 'mcp-hub');
      t.equal(
        await verdict(new Peer(`${hub.url}/?token=${hub.token}`, [], { origin: 'https://example.com' })),
        4401,
      );
    },

    async 'the health check needs no token'(t, hub) {
      const { engine } = await hub.logged((record) => record.engine);
      t.equal(await (await fetch(`${hub.httpUrl}/healthz`)).text(), `{"status":"ok","engine":"${engine}"}`);
      const offer = { headers: { connection: 'Upgrade', upgrade: 'h2c' }, agent: false };
      const [response] = await once(get(`${hub.httpUrl}/healthz`, offer), 'response');
      t.equal(response.resume().statusCode, 200, 'an offer of HTTP/2 is ignored');
      t.match(await (await fetch(hub.httpUrl)).text(), /has no web page/);
    },
  },
);

await t.test('--no-guests and MCP_HUB_TOKEN', async (t) => {
  const hub = await startHub(t, {
    args: ['--port', '0', '--no-guests'],
    env: { MCP_HUB_TOKEN: 'from-variable' },
  });
  t.equal(await withHeaders(hub, {}), 4401);
  t.equal(await withHeaders(hub, { authorization: 'Bearer from-variable' }), 'member');
});

await t.test('addresses are compared as addresses', async (t) => {
  const spellings = ['127.8.0.1', '::1', '0000:0000:0000:0000:0000:0000:0000:0001', '::ffff:127.0.0.1'];
  spellings.push('0000:0000:0000:0000:0000:ffff:7f00:0001');
  t.strictSame(spellings.filter(isLoopbackAddress), spellings);
  t.strictSame(['192.0.2.1', '::ffff:192.0.2.1', '::2', '::', ''].filter(isLoopbackAddress), []);
});
