import assert from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import {
  addressAfterMove,
  isBlockedByHttps,
  parseAddress,
  whyNoAnswer,
} from '../../../src/extension/connection/address.js';
import { containing, fits } from '../../support/fits.js';

await t.test('an address is read as people type it', async (t) => {
  for (const [typed, address] of [
    [' WS://LocalHost:5005/ ', 'ws://localhost:5005'],
    ['192.168.1.20', 'ws://192.168.1.20:5005'],
    ['hub.lan:80', 'ws://hub.lan'],
    ['[::1]', 'ws://[::1]:5005'],
    ['http://hub.lan:6000', 'ws://hub.lan:6000'],
    ['HTTPS://example.com/hub?token=secret#x', 'wss://example.com/hub'],
    ['5005', 'ws://localhost:5005'],
    [':6000', 'ws://localhost:6000'],
    ['httpbox:6000', 'ws://httpbox:6000'],
  ] as const) {
    t.equal(parseAddress(typed), address, typed);
  }
  for (const typed of [
    'two words',
    'localhost;5005',
    '192,168,1,20',
    'ftp://hub.lan',
    'ws://',
    'ws://user:password@hub.lan',
    'hub.lan:99999',
  ]) {
    t.throws(() => parseAddress(typed), /not a hub address/, typed);
  }
});

await t.test(
  'a pairing code is no address, and a name that looks like one works with its port',
  async (t) => {
    fc.assert(
      fc.property(fc.stringMatching(/^[A-HJ-NP-Z2-9]{4}-[A-HJ-NP-Z2-9]{4}$/), (code) => {
        for (const typed of [code, ` ${code.toLowerCase()} `, code.replace('-', ' '), code.replace('-', '')])
          assert.throws(() => parseAddress(typed), /looks like a code/);
      }),
      { seed: 1 },
    );
    t.equal(parseAddress('game-desk:5005'), 'ws://game-desk:5005');
    t.equal(parseAddress('myserver'), 'ws://myserver:5005');
  },
);

await t.test('a saved address reads as itself', async (t) => {
  const isStable = (url: string) => parseAddress(parseAddress(url)) === parseAddress(url);
  t.doesNotThrow(() => fc.assert(fc.property(fc.webUrl(), isStable), { seed: 1 }));
});

await t.test('only an address that leads straight to the old port moves with it', async (t) => {
  t.equal(addressAfterMove('ws://localhost:5005', 5005, 6000), 'ws://localhost:6000');
  t.equal(addressAfterMove('ws://localhost:15005', 5005, 6000), undefined);
  t.equal(addressAfterMove('wss://example.com:5005', 5005, 6000), undefined);
  t.equal(addressAfterMove('ws://localhost:5005/api/plugins/mcp-hub/ws', 5005, 6000), undefined);
});

await t.test('an https page may use wss://, or ws:// on its own computer', async (t) => {
  t.ok(isBlockedByHttps('ws://192.168.1.20:5005', 'https:'));
  t.ok(isBlockedByHttps('ws://localhost.example.com', 'https:'));
  t.notOk(isBlockedByHttps('ws://localhost:5005', 'https:'));
  t.notOk(isBlockedByHttps('wss://example.com', 'https:'));
  t.notOk(isBlockedByHttps('ws://192.168.1.20:5005', 'http:'));
});

await t.test('when nothing answers, the remedy fits the address and the device', async (t) => {
  const [computer, phone] = [new URL('http://127.0.0.1:8000'), new URL('http://192.168.1.20:8000')];
  fits(t, whyNoAnswer('ws://localhost:5005', computer), containing('npm start'));
  fits(t, whyNoAnswer('ws://locahost:5005', computer), containing('correct “Hub address”'));
  fits(t, whyNoAnswer('ws://localhost:5005', phone), containing('install the server plugin'));
});
