import t from 'tap';
import { explain } from '../../../../src/hub/sources/mcp/http/explain.js';
import { Secrets } from '../../../../src/hub/sources/mcp/secrets.js';
import { containing, fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { sendJson } from '../../../support/servers/local-server.js';
import { MockHttp, type HttpOptions } from '../../../support/servers/mock-http.js';
import { eventually } from '../../../support/wait.js';

const proxy = await new MockHttp(t).up();
const env = { HTTP_PROXY: proxy.origin, http_proxy: proxy.origin, NO_PROXY: '', no_proxy: '' };
const { member, status, reaches, configure, begin } = await hubWithServers(
  t,
  {},
  { serverRetryMaxMs: 200 },
  { env },
);

async function serve(options: HttpOptions = {}, fields: object = {}, intercept?: MockHttp['intercept']) {
  const server = await new MockHttp(t, options).up();
  server.intercept = intercept;
  await configure({ web: { url: server.url, ...fields } });
  return server;
}

await t.test(
  'headers go with every request, no proxy stands before loopback, and a session is ended',
  async (t) => {
    for (const sse of [true, false]) {
      const server = await serve({ sse }, { headers: { 'X-Key': 'sesame' } });
      await member.call('web__echo');
      await eventually(() => server.streams.size);
      await configure({});
      await eventually(() => server.streams.size + server.sessions.size === 0);
      t.ok(
        server.requests.every(({ headers }) => headers['x-key'] === 'sesame' && headers['mcp-hub-instance']),
      );
    }
    t.equal(proxy.requests.length, 0);
  },
);

await t.test('a server that is down at the start is tried until it is up', async (t) => {
  const server = await new MockHttp(t).up();
  server.down();
  await configure({ web: { url: server.url } });
  const { cause } = await reaches('web', 'retrying', ({ nextTryAt }) => nextTryAt);
  t.match(cause, /Nothing answers at 127.0.0.1:\d+ \(ECONNREFUSED\)/);
  await server.up();
  t.equal((await reaches('web', 'ready')).transport, 'http');
});

await t.test('calls that a forgotten session refused are sent again, and run once', async (t) => {
  const server = await serve({ noStream: true });
  await reaches('web', 'ready');
  server.sessions.clear();
  const calls = Array.from({ length: 10 }, (_, n) => member.call('web__echo', { n }));
  t.same(
    (await Promise.all(calls)).map(textOf),
    calls.map((_, n) => `{"n":${n}}`),
  );
  t.equal(server.core.callsOf('echo').length, 10);
});

await t.test('a call that may have run fails at once, alone, and is not sent again', async (t) => {
  let attempts = 0;
  const server = await serve({}, {}, (_request, response, message) => {
    return message?.params?.name === 'fail' && ++attempts && response.writeHead(502).end('<html>');
  });
  const other = begin('web__progress', { steps: 5, pauseMs: 50 });
  fits(t, (await member.call('web__cut')).error, {
    code: 'PROVIDER_GONE',
    message: /cut before a valid answer/,
  });
  t.match((await member.call('web__fail')).error.message, /HTTP 502\./);
  t.equal(textOf(await other.ending), 'done');
  t.same([server.core.callsOf('cut').length, attempts, server.sessions.size], [1, 1, 1]);
});

for (const sse of [false, true]) {
  await t.test(
    `a dropped idle ${sse ? 'SSE ' : ''}stream comes back, with what changed meanwhile`,
    async (t) => {
      const server = await serve({ sse });
      await reaches('web', 'ready');
      for (const name of ['first', 'second', 'third']) {
        await eventually(() => server.streams.size);
        server.core.tools.push({ name });
        for (const stream of server.streams) stream.destroy();
        await eventually(async () => (await member.toolNames()).includes(`web__${name}`));
      }
      t.equal(textOf(await member.call('web__third')), '{}');
    },
  );
}

await t.test('a server that answers the probe with 500 is still reached', async (t) => {
  await serve(
    {},
    {},
    (_request, response, message) => message?.method === 'server/discover' && response.writeHead(500).end(),
  );
  t.equal((await reaches('web', 'ready')).transport, 'http');
});

await t.test('a call follows a redirect within its server, and no other', async (t) => {
  const elsewhere = await new MockHttp(t).up();
  await serve({}, {}, ({ url }, response, message) => {
    const location = url === '/mcp' && message?.params?.arguments?.to;
    return location && response.writeHead(307, { location }).end();
  });
  t.equal(textOf(await member.call('web__echo', { to: '/mcp/' })), '{"to":"/mcp/"}');
  t.match((await member.call('web__echo', { to: elsewhere.url })).error.message, /not followed/);
  t.equal(elsewhere.requests.length, 0);
});

await t.test('each refusal has its own state and advice', async (t) => {
  const elsewhere = await new MockHttp(t).up();
  const headers = { Authorization: 'Bearer wrong-key' };
  const cases = [
    [401, {}, 'needs-sign-in', /mcp-hub server login web/],
    [401, { type: 'sse' }, 'needs-sign-in', /mcp-hub server login web/],
    [401, { headers }, 'failed', /refused the key/],
    [404, {}, 'retrying', /HTTP 404: Nope. Check its URL: most end in/],
    [503, {}, 'retrying', /HTTP 503.*on its side/],
    [508, {}, 'failed', /^Nope$/],
    [307, { headers }, 'retrying', /Redirect to .* not followed/],
    [200, {}, 'retrying', /Check that its URL is that of a running MCP server/],
  ] as const;
  for (const [code, fields, state, cause] of cases) {
    await serve({}, fields, (_request, response) => {
      sendJson(response, code, { error: { message: 'Nope' } }, { location: elsewhere.url });
      return true;
    });
    fits(t, (await reaches('web', state)).cause, cause);
    t.equal((await status('web')).toolCount, 0);
  }
  t.equal(elsewhere.requests.length, 0, 'a key follows no redirect to another origin');
});

await t.test('a name with a space is quoted in the command to run', async (t) => {
  const server = await new MockHttp(t).up();
  server.intercept = (_request, response) => response.writeHead(401).end();
  await configure({ 'My notes': { url: server.url }, 'My files': { url: server.url, disabled: true } });
  fits(t, (await reaches('My notes', 'needs-sign-in')).cause, containing('mcp-hub server login "My notes"'));
  fits(t, (await status('My files')).cause, containing('mcp-hub server enable "My files"'));
});

await t.test('https for a server that speaks plain http is explained', async (t) => {
  await configure({ web: { url: (await new MockHttp(t).up()).url.replace('http', 'https') } });
  t.match((await reaches('web', 'retrying')).cause, /begin its URL with http:/);
});

await t.test('in a container, a loopback URL is explained', async (t) => {
  const refused = new TypeError('fetch failed', {
    cause: Object.assign(new Error(''), { code: 'ECONNREFUSED' }),
  });
  const causeFor = (url: string, hostAlias?: string) =>
    explain(refused, {
      name: 'web',
      url: new URL(url),
      secrets: new Secrets([]),
      hasOwnAuthorization: false,
      hostAlias,
    }).message;
  t.match(
    causeFor('http://localhost:8000/mcp', 'host.docker.internal'),
    /container itself.*host\.docker\.internal/,
  );
  t.notMatch(causeFor('http://localhost:8000/mcp'), /container/);
  t.notMatch(causeFor('http://tools.example/mcp', 'host.docker.internal'), /container/);
});
