import { throughBaseline, toProvider, toServer, type Path, type Shape } from '../loads.js';
import { underLoad } from '../measure.js';
import { KiB, prose } from '../payloads.js';
import { startBaseline } from '../programs/launch.js';
import { times, verdict, type Line, type Run, type Table } from '../table.js';
import { LOAD_COLUMNS, loadCells } from './load-cells.js';

export const SMALL: Shape = { body: prose(100), inFlight: 64 };
export const LARGE: Shape = { body: prose(64 * KiB), inFlight: 8 };
export const COLUMNS = ['Shape', 'Program', ...LOAD_COLUMNS, 'Less CPU'];

export function besideBaseline(label: string, path: Path, shape: Shape, floor?: number) {
  return async (run: Run): Promise<Line[]> => {
    const loads = [await path(run, shape), await throughBaseline(run, await startBaseline(run), shape)];
    const [hub, baseline] = await underLoad(run, loads);
    const value = baseline!.cpuMs / hub!.cpuMs;
    const cells = [label, 'mcp-hub', ...loadCells(hub!), times(value)];
    return [
      floor
        ? { cells: [...cells, verdict(`${floor}x`, value >= floor)], ratio: { label, value, floor } }
        : { cells },
      { cells: ['', '`ws` baseline', ...loadCells(baseline!)] },
    ];
  };
}

export function alone(label: string, path: Path, shape: Shape) {
  return async (run: Run): Promise<Line[]> => {
    const [figures] = await underLoad(run, [await path(run, shape)]);
    return [{ cells: [label, 'mcp-hub', ...loadCells(figures!)] }];
  };
}

export const websocket: Table = {
  title: 'WebSocket',
  method:
    'Four callers and one echo provider, all subscribed to nothing; watchers take every broadcast. The hub ' +
    'checks arguments and logs each call. The baseline speaks the same protocol on `ws`, and does neither. ' +
    'Clients gather the messages of one event-loop turn into one write, except in the ungathered row, where each ' +
    'is written at once, as by a plain `ws` script or a browser. Rows of 100 B have 64 calls in flight.',
  columns: [...COLUMNS, 'Floor'],
  rows: {
    small: besideBaseline('100 B, 64 in flight', toProvider, SMALL, 2),
    ungathered: besideBaseline('100 B, ungathered writes', toProvider, { ...SMALL, isUngathered: true }),
    watcher: besideBaseline('100 B, 1 watcher', toProvider, { ...SMALL, watchers: 1 }, 3.5),
    watchers: besideBaseline('100 B, 50 watchers', toProvider, { ...SMALL, watchers: 50 }, 20),
    large: besideBaseline('64 KiB, 8 in flight', toProvider, LARGE, 2),
    stdio: alone('100 B, 64 in flight, to a stdio MCP server', toServer, SMALL),
  },
};
