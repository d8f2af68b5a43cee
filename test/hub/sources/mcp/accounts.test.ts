// Whose sign-in is whose, and that none is lost.
import { cpSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';
import { migrateSignIns } from '../../../../src/hub/sources/mcp/oauth/migrate.js';
import { signIn } from '../../../../src/hub/sources/mcp/oauth/sign-in.js';
import { SignInFile } from '../../../../src/hub/sources/mcp/oauth/store.js';
import { Command, temporaryFolder, type Scope } from '../../../support/hub.js';
import { entriesIn, hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { MockOAuth } from '../../../support/servers/mock-oauth.js';
import { eventually } from '../../../support/wait.js';

const service = await new MockOAuth(t).up();
const server = await new MockHttp(t, { noStream: true }).up();
service.protect(server);
const entry = { url: server.url };

const writeServers = (folder: string, mcpServers: object) =>
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ mcpServers }));

/** Signs each entry in, and returns the home folder and each one's token. */
async function signedIn(scope: Scope, mcpServers: object) {
  const folder = temporaryFolder(scope);
  writeServers(folder, mcpServers);
  const { home, entries } = entriesIn(folder);
  const tokens: string[] = [];
  for (const each of entries) {
    await signIn(each, home, { onUrl: (url) => void fetch(url).catch(() => {}) });
    tokens.push(`Bearer ${[...service.accessTokens.keys()].at(-1)}`);
  }
  return { folder, tokens };
}

await t.test('two entries with one URL are two accounts', async (t) => {
  const both = { work: entry, personal: entry };
  const { folder, tokens } = await signedIn(t, both);
  const { member, reaches, configure } = await hubWithServers(t, both, {}, { home: folder });
  const tokenOf = async (name: string) => {
    await member.call(`${name}__echo`, { from: name });
    return server.requests[server.bodies.findLastIndex((body) => body.includes(`"from":"${name}"`))]!.headers
      .authorization;
  };
  t.same([await tokenOf('work'), await tokenOf('personal')], tokens);

  await configure({ other: entry, personal: { url: `${server.url}?v=2` } });
  t.ok(await reaches('other', 'needs-sign-in'), 'a new name takes over no sign-in');
  t.ok(await reaches('personal', 'needs-sign-in'), 'nor does a new URL');
  await configure(both);
  t.same([await tokenOf('work'), await tokenOf('personal')], tokens, 'an entry that comes back has its own');
});

await t.test('a sign-in that version 0.1.0 stored goes to its only possible owner', async (t) => {
  // That version signed in to "work" at this URL, and then removed the server.
  const url = 'http://127.0.0.1:36219/mcp';
  const written = packagePath('test/hub/sources/mcp/home-0.1.0');
  const ownersAfter = (configs: object[], { keepsRemoved = false } = {}) => {
    const folder = temporaryFolder(t);
    cpSync(written, folder, { recursive: true });
    if (!keepsRemoved) rmSync(join(folder, 'removed-servers'), { recursive: true });
    const { home } = entriesIn(folder);
    for (const config of configs) {
      writeServers(folder, config);
      migrateSignIns(home);
    }
    const owners = ['work', 'personal'].filter((name) => {
      const { grant, wantedScope } = new SignInFile(home, name, url).read();
      return grant?.tokens.refresh_token === '378dd3e9-fa00-461b-9954-b5cf0b09c9bc' && wantedScope === 'read';
    });
    t.equal(readdirSync(join(folder, 'sign-ins')).length, owners.length, 'no other file is left');
    return owners;
  };
  const work = { url };
  const faulty = { url, headers: { 'X-Key': '${NOT_SET_ANYWHERE}' } };
  t.same(ownersAfter([{ work, personal: { url: `${url}/other` }, broken: { command: '${NOT_SET}' } }]), [
    'work',
  ]);
  t.same(ownersAfter([{ work }, { work, personal: work }]), ['work']);
  t.same(ownersAfter([{ work: faulty }, { work }]), ['work']);
  t.same(ownersAfter([{ work, personal: work }, { work }]), []);
  t.same(ownersAfter([{ work, personal: { url, disabled: true } }]), []);
  t.same(ownersAfter([{ work, personal: faulty }]), []);
  t.same(ownersAfter([{}], { keepsRemoved: true }), ['work']);
  t.same(ownersAfter([{ personal: work }], { keepsRemoved: true }), []);

  const home = temporaryFolder(t);
  cpSync(written, home, { recursive: true });
  await hubWithServers(t, { work: { url, disabled: true } }, {}, { home });
  t.match(readdirSync(join(home, 'sign-ins')).join(), /^work-\w+\.json$/, 'a hub does this when it starts');
});

/** Lets the token expire, and runs `interrupt` while the refresh that `begin` causes has no answer yet. */
async function duringRefresh(begin: () => unknown, interrupt: () => Promise<unknown>) {
  let answer!: () => void;
  service.beforeRefreshAnswer = new Promise<void>((resolve) => (answer = resolve));
  service.accessTokens.clear();
  const { refreshCount } = service;
  begin();
  await eventually(() => service.refreshCount > refreshCount);
  // Whatever does not wait for the refresh is over well before this.
  setTimeout(answer, 1500);
  await interrupt();
}

await t.test('a refresh under way outlasts a restart, a removal and Ctrl+C', async (t) => {
  const servers = { work: entry };
  const { folder: home } = await signedIn(t, servers);
  const { hub, member, configure, reaches } = await hubWithServers(
    t,
    servers,
    { shutdownGraceMs: 1 },
    { home },
  );
  await reaches('work', 'ready');
  const call = () => member.send('execute_tool', { executionId: crypto.randomUUID(), name: 'work__echo' });

  await duringRefresh(call, () => member.request('restart_server', { name: 'work' }));
  t.equal(textOf(await member.call('work__echo')), '{}');
  await duringRefresh(call, () => configure({}).then(() => configure(servers)));
  t.equal(textOf(await member.call('work__echo')), '{}');
  await duringRefresh(call, () => hub.stop());

  if (process.platform !== 'win32') {
    writeServers(home, {});
    let add!: Command;
    await duringRefresh(
      () => (add = new Command(['server', 'add', 'work', server.url, '--home', home])),
      async () => t.equal(await add.stop('SIGINT'), 130),
    );
    t.equal(add.stderr, '');
  }
  const next = await hubWithServers(t, servers, {}, { home });
  t.equal(textOf(await next.member.call('work__echo')), '{}');
});

const posix = { skip: process.platform === 'win32' && 'Windows cannot send this signal' };

await t.test(
  "the next hub waits for a stopping hub's refresh, and spends no token twice",
  posix,
  async (t) => {
    const servers = { work: entry };
    const { folder: home } = await signedIn(t, servers);
    const first = await hubWithServers(t, servers, { shutdownGraceMs: 1 }, { home });
    await first.reaches('work', 'ready');
    let answer!: () => void;
    service.beforeRefreshAnswer = new Promise<void>((resolve) => (answer = resolve));
    service.accessTokens.clear();
    const { refreshCount } = service;
    first.member.send('execute_tool', { executionId: 'a', name: 'work__echo' });
    await eventually(() => service.refreshCount > refreshCount);
    first.hub.process.kill('SIGINT');
    await first.hub.logged(/Stopping/);

    const asked = server.requests.length;
    const starting = hubWithServers(t, servers, {}, { home });
    await eventually(() => server.requests.slice(asked).some(({ method }) => method === 'POST'));
    // Longer than a lock that is not renewed would last.
    setTimeout(answer, 6000);
    const next = await starting;
    await next.reaches('work', 'ready');
    t.equal(textOf(await next.member.call('work__echo')), '{}');
    t.equal(service.refreshCount, refreshCount + 1);
  },
);
