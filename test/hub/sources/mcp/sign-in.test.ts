import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import t from 'tap';
import { signIn, type SignInOptions } from '../../../../src/hub/sources/mcp/oauth/sign-in.js';
import { fits } from '../../../support/fits.js';
import { entriesIn, hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { MockOAuth } from '../../../support/servers/mock-oauth.js';

const service = await new MockOAuth(t).up();
const server = await new MockHttp(t, { noStream: true }).up();
service.protect(server);
const entry = { url: server.url, headers: { 'X-Key': 'for-the-server' } };
const { hub, member, reaches, configure } = await hubWithServers(
  t,
  { web: entry },
  { serverRetryMaxMs: 200 },
);
const folder = join(hub.home, 'sign-ins');
const file = () => join(folder, readdirSync(folder)[0]!);
const browse = (url: string) => void fetch(url).catch(() => {});

async function login(options: SignInOptions = { onUrl: browse }) {
  const { home, entries } = entriesIn(hub.home);
  await signIn(entries[0]!, home, options);
  await member.request('restart_server', { name: 'web' });
  await reaches('web', 'ready');
}

await t.test('a server waits for a sign-in, which is stored privately', async (t) => {
  await reaches('web', 'needs-sign-in');
  t.equal(service.requests.length, 0, 'the hub starts none by itself');
  await login();
  t.equal(textOf(await member.call('web__echo')), '{}');
  if (process.platform !== 'win32') t.equal(statSync(file()).mode & 0o777, 0o600);
  t.notOk(
    service.requests.some(({ headers }) => headers['x-key']),
    "the server's headers stay with the server",
  );
});

await t.test('an expired token is refreshed once for all calls, and unknown fields are kept', async (t) => {
  writeFileSync(file(), JSON.stringify({ ...JSON.parse(readFileSync(file(), 'utf8')), later: 'field' }));
  for (const round of [1, 2]) {
    service.accessTokens.clear();
    const calls = Array.from({ length: 10 }, () => member.call('web__echo'));
    t.same(
      (await Promise.all(calls)).map(textOf),
      calls.map(() => '{}'),
    );
    t.equal(service.refreshCount, round);
  }
  fits(t, JSON.parse(readFileSync(file(), 'utf8')), { version: 2, later: 'field' });
  for (const token of [...service.accessTokens.keys(), ...service.refreshTokens.keys()])
    t.notMatch(hub.stdout, token);
});

await t.test('a sign-in service that is down costs no sign-in', async (t) => {
  service.accessTokens.clear();
  service.down();
  const waiting = member.call('web__echo');
  t.match((await reaches('web', 'retrying')).cause, /could not be refreshed/);
  await service.up();
  t.equal(textOf(await waiting), '{}');
});

await t.test('a tool that needs more permissions says so, and the next sign-in asks for them', async (t) => {
  t.match((await member.call('web__info')).error.message, /more permissions.*server login web/);
  t.equal(textOf(await member.call('web__echo')), '{}');
  await login();
  t.equal(textOf(await member.call('web__info')), '{}');
  t.equal([...service.accessTokens.values()].at(-1), 'read admin');
});

await t.test('a revoked sign-in keeps the tools, which say what to do', async (t) => {
  service.accessTokens.clear();
  service.refreshTokens.clear();
  t.match((await member.call('web__echo')).error.message, /server login web/);
  t.equal((await reaches('web', 'needs-sign-in')).toolCount, 14);
});

await t.test('only the answer to this sign-in counts, and it can be pasted', async (t) => {
  const pasted = new PassThrough({ objectMode: true });
  const answer = async (url: string) => {
    const back = (await fetch(url, { redirect: 'manual' })).headers.get('location')!;
    t.equal((await fetch(back.replace(/code=.*/, 'code=other&state=other'))).status, 400);
    pasted.write('something else');
    pasted.write(` ${back} `);
  };
  await login({ onUrl: (url) => void answer(url), pasted });
});

await t.test('a failed sign-in says why, opens nothing but the web, and leaves the stored one', async (t) => {
  const stored = readFileSync(file(), 'utf8');
  service.denies = true;
  await t.rejects(login(), /access_denied/);
  const wrongIssuer = (error: Error) =>
    /Issuer mismatch/.test(error.message) && !/access_denied/.test(error.message);
  service.redirectQuery = '&iss=https://other.example';
  t.ok(await login().then(() => false, wrongIssuer), 'an error from another issuer is not shown');
  service.redirectQuery = '';
  service.metadata = { authorization_response_iss_parameter_supported: true };
  t.ok(await login().then(() => false, wrongIssuer), 'nor is one that lacks a promised issuer');
  service.redirectQuery = `&iss=${service.origin}`;
  await t.rejects(login(), /access_denied/);
  service.denies = false;
  service.metadata = { authorization_endpoint: 'file:///program.exe' };
  await t.rejects(login({ onUrl: (url) => t.fail(url) }), /not an http or https address/);
  service.metadata = { registration_endpoint: undefined };
  await t.rejects(login(), /"oauth": \{"clientId"/);
  t.equal(readFileSync(file(), 'utf8'), stored);
});

await t.test('a client from the config signs in and refreshes, and its secret is not copied', async (t) => {
  await configure({ web: { ...entry, oauth: { clientId: 'mine', clientSecret: 'client-secret' } } });
  await login();
  service.accessTokens.clear();
  t.equal(textOf(await member.call('web__echo')), '{}');
  t.equal(service.requests.at(-1)!.headers.authorization, `Basic ${btoa('mine:client-secret')}`);
  t.notMatch(readFileSync(file(), 'utf8'), 'client-secret');
});

await t.test('a token does not follow the name to another URL', async (t) => {
  const other = await new MockHttp(t).up();
  await configure({ web: { url: other.url } });
  await reaches('web', 'ready');
  t.notOk(other.requests.some(({ headers }) => headers.authorization));
});

await t.test('a damaged file asks for a new sign-in, which works over SSE too', async (t) => {
  writeFileSync(file(), '{"grant": 7');
  await configure({ web: entry });
  await reaches('web', 'needs-sign-in');
  service.metadata = {};
  const old = await new MockHttp(t, { sse: true }).up();
  service.protect(old);
  await configure({ web: { url: old.url } });
  await login();
  service.accessTokens.clear();
  t.equal(textOf(await member.call('web__echo')), '{}');
});
