import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { onEachEngine } from '../support/engines.js';
import { fits } from '../support/fits.js';
import { startHub, type TestHub } from '../support/hub.js';
import { Peer } from '../support/peer.js';
import { freePort, occupyPort } from '../support/ports.js';
import { eventually } from '../support/wait.js';

const savedConfig = (hub: TestHub) => readFileSync(join(hub.home, 'config.json'), 'utf8');
const statusOf = async (member: Peer) => (await member.request('get_status')).data;

await onEachEngine(
  { args: [], config: '// my notes\r\n{\r\n  "Port": 0, // any\r\n}\r\n' },
  {
    async 'a member reads the status'(t, hub) {
      const member = await hub.member([]);
      await member.provide('waiting');
      member.send('execute_tool', { executionId: 'w', name: 'waiting' });
      const status = await statusOf(member);
      fits(t, status, {
        clients: 1,
        callsInFlight: 1,
        port: hub.port,
        logLevel: 'info',
        engine: /^(uws|node)$/,
      });
      t.ok(status.uptimeMs > 0 && status.tools >= 1);
      t.strictSame(status.locked, {});
    },

    async 'the log level changes at once and is saved'(t, hub) {
      const member = await hub.member([]);
      t.equal((await member.request('change_settings', { logLevel: 'debug' })).data.logLevel, 'debug');
      await hub.guest();
      await hub.logged(({ level }) => level === 'debug');
      await member.provide('quiet', () => null);
      for (const logLevel of ['info', 'warn', 'debug']) {
        await member.request('change_settings', { logLevel });
        await member.call('quiet', {}, { executionId: logLevel });
      }
      const loggedIds = () =>
        hub.records
          .filter(({ tool, outcome }) => tool === 'quiet' && outcome)
          .map((record) => record.executionId);
      await eventually(() => loggedIds().includes('debug'));
      t.strictSame(loggedIds(), ['info', 'debug']);
      t.match(savedConfig(hub), /"logLevel": "debug"/);
      fits(t, (await member.request('change_settings', { logLevel: 'loud' })).error, {
        message: /debug, info/,
      });
    },

    async 'the port moves, open connections stay, and comments are kept'(t, hub) {
      const [member, oldUrl, port] = [await hub.member(['status_changed']), hub.url, await freePort()];
      t.equal((await member.request('change_settings', { port })).data.port, port);
      await member.next(({ type, data }) => type === 'status_changed' && data.port === port);
      hub.port = port;
      await hub.guest();
      t.equal((await new Peer(oldUrl).closed).code, 1006);
      t.equal(JSON.parse((await hub.cli(['status', '--json'])).stdout).port, port);
      fits(t, savedConfig(hub), new RegExp(`^// my notes\r\n[^]*"Port": ${port},[^]*// any\r\n`));
    },

    async 'a port that is taken or blocked is refused, and nothing changes'(t, hub) {
      const [member, before, taken] = [await hub.member([]), savedConfig(hub), await occupyPort()];
      t.teardown(taken.release);
      const refusalOf = async (port: number) =>
        (await member.request('change_settings', { port })).error?.message;
      t.match(await refusalOf(taken.port), /already in use/);
      t.match(await refusalOf(6000), /browsers refuse/);
      t.match(await refusalOf(70_000), /whole number from/);
      t.equal(savedConfig(hub), before);
      t.equal((await statusOf(await hub.member())).port, hub.port);
    },

    async 'a change that cannot be saved is undone'(t, hub) {
      const member = await hub.member([]);
      hub.writeConfig('{ "port": ');
      t.equal(
        (await member.request('change_settings', { port: await freePort() })).error?.code,
        'INVALID_CONFIG',
      );
      t.equal(savedConfig(hub), '{ "port": ');
      t.equal((await statusOf(await hub.member())).port, hub.port);
    },

    async 'saving the file applies the port, the host, limits and guests'(t, hub) {
      const [member, guest, port] = [await hub.member([]), await hub.guest(), await freePort()];
      hub.writeConfig({ port, guests: false, limits: { callTimeoutMs: 25 } });
      t.equal((await guest.closed).code, 4401);
      await eventually(async () => (await statusOf(member)).port === port);
      await member.provide('silent');
      fits(t, (await member.call('silent')).error, { code: 'TIMEOUT', message: /0.025 s/ });
      hub.writeConfig({ port, host: '127.0.0.1' });
      await eventually(async () => (await statusOf(member)).host === '127.0.0.1');
      hub.port = port;
      await hub.guest();
    },
  },
);

await t.test('a setting that needs a restart says so and waits, while other limits apply', async (t) => {
  const hub = await startHub(t, { config: {} });
  const member = await hub.member([]);
  hub.writeConfig({ toolsDir: 'other', limits: { maxMessageBytes: 1000, maxDepth: 9 } });
  await hub.logged(/maxMessageBytes/);
  t.strictSame(
    hub.records.flatMap(({ msg }) => /^Restart the hub to apply the new "(.*)"/.exec(msg)?.[1] ?? []),
    ['toolsDir', 'maxMessageBytes'],
  );
  t.equal((await member.request('list_tools', { padding: 'x'.repeat(2000) })).type, 'tools');
  fits(t, await (await hub.dial().next('welcome')).data.limits, {
    maxMessageBytes: 32 * 2 ** 20,
    maxDepth: 9,
  });
});

await t.test('a flag beats a variable, which beats the file, and both lock their setting', async (t) => {
  const env = { MCP_HUB_PORT: '5005', MCP_HUB_LOG_LEVEL: 'WARN' };
  const hub = await startHub(t, { env, config: { port: 5006, logLevel: 'debug' } });
  const member = await hub.member([]);
  fits(t, await statusOf(member), {
    logLevel: 'warn',
    locked: { port: '--port', logLevel: 'MCP_HUB_LOG_LEVEL' },
  });
  t.notOk([5005, 5006].includes(hub.port));
  fits(t, (await member.request('change_settings', { port: 5007 })).error, {
    code: 'SETTING_LOCKED',
    message: /--port/,
  });
  t.equal((await member.request('change_settings', { logLevel: 'info' })).error?.code, 'SETTING_LOCKED');
});
