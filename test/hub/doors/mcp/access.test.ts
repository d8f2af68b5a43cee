import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { BareClient, INITIALIZE, messagesIn, openSession, STATELESS_META } from '../../../support/mcp.js';
import { eventually } from '../../../support/wait.js';

const GREETING = { id: 1, method: 'initialize', params: INITIALIZE };
const ALLOWED = 'https://chat.example.com';

await onEachEngine(
  { config: { allowedOrigins: [ALLOWED] } },
  {
    async 'every request needs the token'(t, hub) {
      const client = await openSession(t, hub);
      for (const authorization of ['', 'Bearer wrong', `Basic ${hub.token}`]) {
        for (const method of ['POST', 'GET', 'DELETE']) {
          const response = await client.fetch(method, undefined, { authorization });
          fits(t, [response.status, await response.text()], [401, /mcp-hub token.*Authorization: Bearer/]);
        }
      }
      t.equal(await client.ping(), 200);
    },

    async 'only loopback and allowed origins get in, and their browsers may read the answer'(t, hub) {
      const client = new BareClient(t, hub);
      for (const origin of ['https://other.example.com', 'null', 'http://localhost.example.com']) {
        fits(t, await client.post(GREETING, { origin }), { status: 403, text: /allowedOrigins/ });
      }
      for (const origin of [ALLOWED, 'http://localhost:8000']) {
        const asked = await client.fetch('OPTIONS', undefined, { origin, authorization: '' });
        fits(t, [asked.status, asked.headers.get('access-control-allow-headers')], [200, /authorization/]);
        const { status, headers } = await client.post(GREETING, { origin });
        t.strictSame([status, headers.get('access-control-allow-origin')], [200, origin]);
      }
    },

    async 'the answer to HEAD has no body'(t, hub) {
      const socket = connect(hub.port, '127.0.0.1');
      socket.write('HEAD /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n');
      t.match(await text(socket), /^HTTP\/1.1 200 .*\r\n\r\n$/s);
    },

    async 'rotating the token ends sessions, streams and calls'(t, hub) {
      const provider = await hub.guest([]);
      await provider.provide('slow');
      const client = await openSession(t, hub);
      const stream = await client.listen();
      const calling = client.call('slow');
      await provider.next('execute_tool');
      const params = { notifications: { toolsListChanged: true }, _meta: STATELESS_META };
      const listening = await new BareClient(t, hub).fetch(
        'POST',
        JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'subscriptions/listen', params }),
        { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'subscriptions/listen' },
      );

      await hub.cli(['token', '--rotate']);
      fits(
        t,
        await calling,
        { status: 200, error: { message: /replaced/ } },
        'no status that invites a retry',
      );
      await provider.next('cancel_execution');
      await eventually(() => stream.hasEnded);
      fits(t, messagesIn(await listening.text()).at(-1), { error: { message: /replaced/ } });
      t.equal(await client.ping(), 401);
      client.headers.authorization = `Bearer ${hub.token}`;
      t.equal(await client.ping(), 404);
    },
  },
);
