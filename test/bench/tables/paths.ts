import { onPortableEngine, overBridge, overHttp, toModule, toProvider, toServer } from '../loads.js';
import { underLoad } from '../measure.js';
import { cjk, code, KiB, records } from '../payloads.js';
import { times, verdict, type Line, type Run, type Table } from '../table.js';
import { loadCells } from './load-cells.js';
import { alone, besideBaseline, COLUMNS, LARGE, SMALL } from './websocket.js';

const SINGLE = { ...SMALL, inFlight: 1 };

/** The most CPU that a call through the bridge may take, as a multiple of one to `/mcp`. */
const BRIDGE_GOAL = 2.4;

async function bridgeBesideHttp(run: Run): Promise<Line[]> {
  const [bridge, http] = await underLoad(run, [await overBridge(run, SINGLE), await overHttp(run, SINGLE)]);
  const ratio = bridge!.cpuMs / http!.cpuMs;
  const goal = verdict(`${times(ratio)} of \`/mcp\`, at most ${BRIDGE_GOAL}x`, ratio <= BRIDGE_GOAL);
  return [
    {
      cells: [
        'One at a time, from the stdio bridge to a stdio server',
        'mcp-hub',
        ...loadCells(bridge!),
        '',
        goal,
      ],
    },
    { cells: ['The same from `/mcp`', 'mcp-hub', ...loadCells(http!)] },
  ];
}

export const paths: Table = {
  title: 'Other paths',
  method:
    "Calls of 100 B, unless stated. A module's process and the bridge's are counted with the hub. " +
    'The portable engine is `--engine node`. Rounds have two thirds of the usual length.',
  columns: [...COLUMNS, 'Goal'],
  roundShare: 2 / 3,
  rows: {
    single: besideBaseline('One at a time, to a provider', toProvider, SINGLE),
    'single-module': alone('One at a time, to a tool module', toModule, SINGLE),
    'single-server': alone('One at a time, to a stdio server', toServer, SINGLE),
    'single-bridge': bridgeBesideHttp,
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
