import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { locateHome } from '../../../src/home/home.js';
import { Pairing } from '../../../src/hub/access/pairing.js';
import { Token } from '../../../src/hub/access/token.js';
import { openLog } from '../../../src/hub/log/log.js';
import { onEachEngine } from '../../support/engines.js';
import { fits } from '../../support/fits.js';
import { startHub, temporaryFolder, type TestHub } from '../../support/hub.js';

const offer = (hub: TestHub, code: string) =>
  hub.dial(['mcp-hub', `pair.${code}`], { origin: 'https://example.com' });
const newCode = async (hub: TestHub) => (await hub.cli(['pair'])).stdout.trim();
const printedCodes = (hub: TestHub) => hub.records.flatMap((record) => record.pairingCode ?? []);

await onEachEngine(
  { config: { logLevel: 'error' } },
  {
    async 'the printed code works once, in any case and without its dash'(t, hub) {
      const { pairingCode } = await hub.logged(/pairingCode/);
      t.match(pairingCode, /^[A-Z0-9]{4}-[A-Z0-9]{4}$/);
      const welcome = await offer(hub, pairingCode.toLowerCase().replace('-', '')).next('welcome');
      fits(t, welcome.data, { role: 'member', token: hub.token });
      t.equal((await offer(hub, pairingCode).closed).code, 4401);
      t.notMatch(hub.stdout, hub.token, 'the token is never printed');
      t.notMatch((await hub.dial(['mcp-hub', `bearer.${hub.token}`]).next('welcome')).text, hub.token);
    },

    async 'asking prints a new code, but not in a flood'(t, hub) {
      const closures = await Promise.all(
        Array.from({ length: 10 }, () => hub.dial(['mcp-hub', 'pair']).closed),
      );
      t.ok(closures.every(({ code }) => code === 4401));
      await hub.logged(() => printedCodes(hub).length > 1);
      t.ok(printedCodes(hub).length < 5);
      t.equal((await offer(hub, printedCodes(hub)[1]).next('welcome')).data.token, hub.token);
    },

    async 'twenty wrong codes void the current ones, and the token still works'(t, hub) {
      const code = await newCode(hub);
      for (let attempt = 0; attempt < 20; attempt++) await offer(hub, 'WRONG000').closed;
      t.equal((await offer(hub, code).closed).code, 4401);
      t.ok(await offer(hub, await newCode(hub)).next('welcome'));
    },

    async "rotating the token closes members' connections and voids codes"(t, hub) {
      const [member, guest, oldToken, code] = [
        await hub.member(),
        await hub.guest(),
        hub.token,
        await newCode(hub),
      ];
      const rotated = await hub.cli(['token', '--rotate']);
      fits(t, rotated, { status: 0, stdout: `${hub.token}\n` });
      t.equal((await hub.dial(['mcp-hub', `bearer.${oldToken}`]).closed).code, 4401);
      t.equal((await member.closed).code, 4401);
      t.equal((await offer(hub, code).closed).code, 4401);
      t.equal((await guest.request('list_tools')).type, 'tools');
      t.equal((await hub.cli(['token'])).stdout, rotated.stdout);
    },
  },
);

await t.test('start prints a code until a browser has paired', async (t) => {
  const first = await startHub(t);
  await offer(first, (await first.logged(/pairingCode/)).pairingCode).next('welcome');
  const token = first.token;
  await first.stop();
  const second = await startHub(t, { home: first.home });
  await second.logged(/Settings are in/);
  t.strictSame(printedCodes(second), []);
  t.equal(readFileSync(join(first.home, 'token'), 'utf8').trim(), token);
});

await t.test('a code lasts ten minutes', async (t) => {
  const home = locateHome(temporaryFolder(t));
  const pairing = new Pairing(home, new Token(home), openLog('error'));
  const [early, late, issuedAt] = [pairing.issue(), pairing.issue(), Date.now()];
  let minutes = 9;
  t.capture(Date, 'now', () => issuedAt + minutes * 60_000);
  t.ok(pairing.redeem(early));
  minutes = 10;
  t.notOk(pairing.redeem(late));
});

await t.test(
  'the token and the config are private',
  { skip: process.platform === 'win32' && 'no modes' },
  async (t) => {
    const hub = await startHub(t);
    for (const file of ['token', 'config.json']) t.equal(statSync(join(hub.home, file)).mode & 0o777, 0o600);
  },
);
