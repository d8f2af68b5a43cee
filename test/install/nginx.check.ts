// Needs nginx and openssl, so .ci/nginx runs it and "npm test" does not.
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import t, { type Test } from 'tap';
import { startBridge } from '../cli/mcp/bridge-client.js';
import { packagePath } from '../../src/base/package.js';
import { fits } from '../support/fits.js';
import { startHub, temporaryFolder } from '../support/hub.js';
import { Peer } from '../support/peer.js';
import { freePort } from '../support/ports.js';
import { eventually } from '../support/wait.js';
import { outputOf, Program } from './programs.js';

t.setTimeout(5 * 60_000);

const NAME = 'hub.example.com';
const recipe = readFileSync(packagePath('config/nginx.conf'), 'utf8');
const hub = await startHub(t);

const certificates = temporaryFolder(t);
const makeCertificate = `openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=${NAME} -addext subjectAltName=DNS:${NAME},IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem`;
await outputOf(makeCertificate.split(' '), { cwd: certificates });
const tls = { ca: readFileSync(join(certificates, 'fullchain.pem')), servername: NAME };

/** Runs a recipe with only its two ports and its certificate folder changed. */
async function startNginx(t: Test, site: string) {
  const [folder, port] = [temporaryFolder(t), await freePort()];
  const local = site
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replace('127.0.0.1:5005', `127.0.0.1:${hub.port}`)
    .replaceAll(`/etc/letsencrypt/live/${NAME}`, certificates);
  const main = 'daemon off; master_process off; pid nginx.pid; error_log stderr; events {}';
  writeFileSync(
    join(folder, 'nginx.conf'),
    `${main} http { access_log off; client_body_temp_path body;\n${local} }`,
  );
  const nginx = new Program(['nginx', '-p', folder, '-c', 'nginx.conf']);
  t.teardown(() => nginx.stop());
  await eventually(() => {
    if (nginx.process.exitCode !== null) throw new Error(nginx.stderr);
    return existsSync(join(folder, 'nginx.pid'));
  }, 'nginx to listen');

  const dial = (headers: Record<string, string>, protocols: string[] = []) => {
    const peer = new Peer(`wss://127.0.0.1:${port}`, protocols, { ...tls, headers });
    t.teardown(() => peer.socket.terminate());
    return peer;
  };
  const postMcp = async (headers: Record<string, string>, body: object) => {
    const accept = 'application/json, text/event-stream';
    const outgoing = request(`https://127.0.0.1:${port}/mcp`, {
      ...tls,
      method: 'POST',
      headers: { host: NAME, 'content-type': 'application/json', accept, ...headers },
    });
    const [response] = await once(outgoing.end(JSON.stringify(body)), 'response');
    return {
      status: response.statusCode,
      session: response.headers['mcp-session-id'],
      body: await text(response),
    };
  };
  return { port, dial, postMcp };
}

await t.test('the recipe lets in those with the token, and nobody else', async (t) => {
  const { dial, postMcp } = await startNginx(t, recipe);
  const asIfLocal: Record<string, string>[] = [
    { host: NAME },
    { host: 'localhost' },
    { host: `127.0.0.1:${hub.port}`, origin: 'http://localhost:8000' },
    { host: 'localhost', 'x-forwarded-for': '' },
    { host: 'localhost', 'x-forwarded-for': '127.0.0.1' },
  ];
  for (const headers of asIfLocal) {
    const stranger = dial(headers);
    fits(t, await stranger.closed, { code: 4401 }, JSON.stringify(headers));
    t.same(stranger.inbox, []);
  }

  const authorization = `Bearer ${hub.token}`;
  const browser = dial({ host: NAME, origin: 'https://chat.example.com' }, [
    'mcp-hub',
    `bearer.${hub.token}`,
  ]);
  fits(t, await browser.next('welcome'), { data: { role: 'member' } });
  const provider = dial({ host: NAME, authorization });
  await provider.next('welcome');
  await provider.provide('measure', ({ text }) => `${text.length} characters`);
  fits(t, await browser.call('measure', { text: 'abc' }), { result: '3 characters' });

  const greeting = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  };
  const initialize = { jsonrpc: '2.0', id: 1, method: 'initialize', params: greeting };
  fits(t, await postMcp({ host: 'localhost' }, initialize), { status: 401 });
  const { session } = await postMcp({ authorization }, initialize);

  // Twice the size that nginx allows by default.
  const params = { name: 'measure', arguments: { text: 'x'.repeat(2_000_000) } };
  const call = { jsonrpc: '2.0', id: 2, method: 'tools/call', params };
  fits(t, await postMcp({ authorization, 'mcp-session-id': session }, call), {
    status: 200,
    body: /2000000 characters/,
  });
});

await t.test('the stdio bridge calls through it', async (t) => {
  const { port } = await startNginx(t, recipe);
  await (await hub.member([])).provide('repeat', ({ times }) => 'x'.repeat(times));
  const env = { MCP_HUB_TOKEN: hub.token, NODE_EXTRA_CA_CERTS: join(certificates, 'fullchain.pem') };
  const { call } = await startBridge(t, temporaryFolder(t), { url: `https://127.0.0.1:${port}`, env });
  for (const times of [3, 2_000_000, 3]) t.equal((await call('repeat', { times })).length, times);
});

await t.test('without its X-Forwarded-For line, a stranger would be a guest', async (t) => {
  const { dial } = await startNginx(t, recipe.replace(/proxy_set_header X-Forwarded-For.*/, ''));
  fits(t, await dial({ host: 'localhost' }).next('welcome'), { data: { role: 'guest' } });
});
