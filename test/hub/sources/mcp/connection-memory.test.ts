import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import t from 'tap';
import { StreamableTransport } from '../../../../src/hub/sources/mcp/http/streamable-transport.js';
import { webFetch } from '../../../../src/hub/sources/mcp/http/web.js';
import { eventually } from '../../../support/wait.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

await t.test('a connection to an HTTP server keeps nothing of its answered requests', async (t) => {
  let id = 0;
  const server = createServer((request, response) => {
    const body = JSON.stringify({ jsonrpc: '2.0', id, result: {} });
    if (id < 200) response.writeHead(200, { 'content-type': 'application/json' }).end(body);
    request.resume();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => server.close().closeAllConnections());
  const url = new URL(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const transport = new StreamableTransport(url, webFetch);
  await transport.start();
  const ping = () => transport.send({ jsonrpc: '2.0', id, method: 'ping' });
  for (; id < 200; id++) await ping();
  const unanswered = t.rejects(ping(), { name: 'AbortError' }, 'closing still ends an open request');

  const { signal } = transport['_abortController'];
  const key = Object.getOwnPropertySymbols(signal).find(
    ({ description }) => description === 'kDependantSignals',
  );
  await t.resolves(eventually(() => (collect(), signal[key!].size < 10), 'the entries to go'));
  await transport.close();
  await unanswered;
});
