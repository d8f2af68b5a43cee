import { onPortableEngine, overBridge, overHttp, toModule, toProvider, toServer } from '../loads.js';
import { cjk, code, KiB, records } from '../payloads.js';
import type { Table } from '../table.js';
import { alone, besideBaseline, COLUMNS, LARGE, SMALL } from './websocket.js';

const SINGLE = { ...SMALL, inFlight: 1 };

export const paths: Table = {
  title: 'Other paths',
  method:
    "Calls of 100 B, unless stated. A module's process and the bridge's are counted with the hub. " +
    'The portable engine is `--engine node`. Rounds have two thirds of the usual length.',
  columns: COLUMNS,
  roundShare: 2 / 3,
  rows: {
    single: besideBaseline('One at a time, to a provider', toProvider, SINGLE),
    'single-module': alone('One at a time, to a tool module', toModule, SINGLE),
    'single-server': alone('One at a time, to a stdio server', toServer, SINGLE),
    'single-http': alone('One at a time, from `/mcp` to a stdio server', overHttp, SINGLE),
    'single-bridge': alone('One at a time, from the stdio bridge to a stdio server', overBridge, SINGLE),
    module: alone('64 in flight, to a tool module', toModule, SMALL),
    bridge: alone('64 in flight, from the stdio bridge to a stdio server', overBridge, SMALL),
    cjk: besideBaseline('2 KiB of CJK text, 64 in flight', toProvider, { ...SMALL, body: cjk(2 * KiB) }),
    escapes: besideBaseline('64 KiB full of escapes, 8 in flight', toProvider, {
      ...LARGE,
      body: code(64 * KiB),
    }),
    records: besideBaseline('64 KiB of deep records, 8 in flight', toProvider, {
      ...LARGE,
      body: records(64 * KiB),
    }),
    portable: besideBaseline('Portable engine, 64 in flight', onPortableEngine, SMALL),
    'portable-watchers': besideBaseline('Portable engine, 50 watchers', onPortableEngine, {
      ...SMALL,
      watchers: 50,
    }),
    'portable-large': besideBaseline('Portable engine, 64 KiB, 8 in flight', onPortableEngine, LARGE),
  },
};
