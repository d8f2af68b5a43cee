import { overBridge, overHttp, toModule, toProvider, type Path } from '../loads.js';
import { underLoad } from '../measure.js';
import { cjk, code, KiB, nested, prose, records } from '../payloads.js';
import type { Run, Table } from '../table.js';
import { GROWTH_COLUMNS, growthLines } from './growth-line.js';

function bySize(label: string, path: Path, bodyOf: (size: number) => unknown, size = 64 * KiB) {
  return async (run: Run) => {
    const load = (factor: number) => path(run, { body: bodyOf(size * factor), inFlight: 4 });
    const figures = await underLoad(run, [await load(1), await load(10)]);
    return growthLines(figures, { cpuMs: label });
  };
}

export const payloads: Table = {
  title: 'Growth with the size of a call',
  method:
    'CPU time for an echo of 64 KiB and of 640 KiB, four in flight, in rounds of half the usual length. ' +
    'Records are each twenty levels deep. Calls from `/mcp` and the bridge go to a stdio server.',
  columns: GROWTH_COLUMNS,
  roundShare: 1 / 2,
  rows: {
    prose: bySize('English text, to a provider', toProvider, prose),
    cjk: bySize('CJK text, to a provider', toProvider, cjk),
    code: bySize('Text full of escapes, to a provider', toProvider, code),
    records: bySize('Records, to a provider', toProvider, records),
    depth: bySize('One record of 10 and of 100 levels, to a provider', toProvider, nested, 10),
    'http-cjk': bySize('CJK text, from `/mcp`', overHttp, cjk),
    'http-records': bySize('Records, from `/mcp`', overHttp, records),
    module: bySize('CJK text, to a tool module', toModule, cjk),
    bridge: bySize('CJK text, from the stdio bridge', overBridge, cjk),
  },
};
