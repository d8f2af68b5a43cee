import { eventually } from '../../support/wait.js';
import { callTool, connect2026, type McpClient } from '../clients/mcp.js';
import { mcpCalls } from '../loads.js';
import { interleaved, underLoad, type Load } from '../measure.js';
import { countSamples, echoIn, expectReply, KiB, prose } from '../payloads.js';
import { GATEWAYS, installPackages, type Gateway } from '../programs/gateways.js';
import type { Program } from '../programs/launch.js';
import { scoped } from '../scope.js';
import { duration, mebibytes, times, verdict, type Line, type Run, type Table } from '../table.js';
import { rssMiB, rssWithHelpersMiB } from '../usage.js';
import { LOAD_COLUMNS, loadCells } from './load-cells.js';

interface Shape {
  label: string;
  inFlight: number;
  calls(client: McpClient, prefix: string): Load['call'];
  floor?: number;
  sampleTools?: number;
  is2026?: boolean;
}

const LISTED_TOOLS = 1000;
const RESULT_BYTES = 4 * KiB * KiB;
/** The peers run much more code for each call, which takes longer to reach full speed. */
const WARM_UPS = 2;

const smallCalls: Shape['calls'] = (client, prefix) => mcpCalls(client, `${prefix}echo`, prose(100));

const largeResults: Shape['calls'] = (client, prefix) => {
  const text = prose(RESULT_BYTES);
  let nextSerial = 0;
  return async () => {
    const serial = nextSerial++;
    const echo = echoIn(
      await callTool(client, `${prefix}text`, JSON.stringify({ serial, bytes: RESULT_BYTES })),
    );
    expectReply(echo.serial === serial && echo.body === text, echo);
  };
};

const listings: Shape['calls'] = (client) => async () => {
  let count = 0;
  for (let fields: string | undefined = ''; fields !== undefined;) {
    const page: any = await client.request('tools/list', fields);
    count += countSamples(page.tools);
    fields = page.nextCursor === undefined ? undefined : `"cursor":${JSON.stringify(page.nextCursor)}`;
  }
  expectReply(count === LISTED_TOOLS, `${count} tools`);
};

/** A gateway may listen before it can serve, so each step is tried until it works. */
async function untilFirstCall(run: Run, { port }: Program, { connect, prefix }: Gateway) {
  let client: McpClient | undefined;
  let failure: unknown;
  const attempt = async () => {
    client ??= await connect(run, port);
    await smallCalls(client, prefix)(0);
    return client;
  };
  const quietly = () => attempt().catch((error) => void (failure = error));
  return eventually(quietly, 'a first call').catch(() => Promise.reject(failure));
}

/** How many times the lowest of the others' costs is the first's. */
const advantage = ([own, ...others]: number[]) => Math.min(...others) / own!;

function underShape({ label, floor, ...shape }: Shape) {
  return async (run: Run): Promise<Line[]> => {
    installPackages();
    const gateways = GATEWAYS.filter((gateway) => !shape.is2026 || gateway.speaks2026);
    const loads: Load[] = [];
    for (const gateway of gateways) {
      const program = await gateway.prepare(run, shape.sampleTools ?? 0)(run);
      const client = await untilFirstCall(
        run,
        program,
        shape.is2026 ? { ...gateway, connect: connect2026 } : gateway,
      );
      loads.push({
        pids: [program.pid],
        inFlight: shape.inFlight,
        call: shape.calls(client, gateway.prefix),
      });
    }
    const figures = await underLoad(run, loads, WARM_UPS);
    const value = advantage(figures.map(({ cpuMs }) => cpuMs));
    return gateways.map(({ name }, index) => {
      const cells = [index === 0 ? label : '', name, ...loadCells(figures[index]!)];
      if (index > 0) return { cells };
      if (!floor) return { cells: [...cells, times(value)] };
      return {
        cells: [...cells, times(value), verdict(`${floor}x`, value >= floor)],
        ratio: { label, value, floor },
      };
    });
  };
}

const METHOD = 'An MCP client in front, one stdio echo server behind.';

export const gateway: Table = {
  title: 'MCP gateway',
  method:
    `${METHOD} Streamable HTTP of the 2025 era, in one session, unless stated. The peers have their default ` +
    'settings, except that supergateway is stateful and logs nothing. The ratio is to the best of them.',
  columns: ['Shape', 'Program', ...LOAD_COLUMNS, 'Less CPU', 'Floor'],
  rows: {
    small: underShape({ label: '100 B, 64 in flight', inFlight: 64, calls: smallCalls, floor: 5 }),
    large: underShape({ label: '4 MiB result', inFlight: 1, calls: largeResults, floor: 3 }),
    list: underShape({
      label: 'List of 1,000 tools',
      inFlight: 1,
      calls: listings,
      floor: 5,
      sampleTools: LISTED_TOOLS,
    }),
    'era-2026': underShape({
      label: '100 B, 64 in flight, 2026 era',
      inFlight: 64,
      calls: smallCalls,
      is2026: true,
    }),
  },
};

function timedStart(run: Run, gateway: Gateway, start: ReturnType<Gateway['prepare']>) {
  return scoped(run, async (trial) => {
    const began = performance.now();
    const program = await start(trial);
    const client = await untilFirstCall(trial, program, gateway);
    const sample = {
      ms: performance.now() - began,
      rss: rssMiB(program.pid),
      allRss: rssWithHelpersMiB([program.pid]),
    };
    // As a client would, so that the next start finds the home folder as a user leaves it.
    await client.request('tools/list', '');
    return sample;
  });
}

async function starts(run: Run): Promise<Line[]> {
  installPackages();
  const hub = GATEWAYS[0]!;
  const [firstEver, ...samples] = await interleaved(run, [
    () => timedStart(run, hub, hub.prepare(run, 0)),
    ...GATEWAYS.map((gateway) => {
      const start = gateway.prepare(run, 0);
      return () => timedStart(run, gateway, start);
    }),
  ]);
  const line = (label: string, values: number[], show: (value: number) => string) => ({
    cells: [label, ...values.map(show), verdict('within a tenth of the best', advantage(values) >= 1 / 1.1)],
  });
  const all = (key: keyof (typeof samples)[number]) => samples.map((sample) => sample[key]);
  return [
    line('Start to first call', all('ms'), duration),
    line("The same, on the hub's very first start", all('ms').with(0, firstEver!.ms), duration),
    line('RSS after it, main process', all('rss'), mebibytes),
    line('RSS after it, with helpers', all('allRss'), mebibytes),
  ];
}

export const start: Table = {
  title: 'Gateway start',
  method: `${METHOD} Elapsed time from starting the process to the first right result, polled every 10 ms.`,
  columns: ['Figure', ...GATEWAYS.map(({ name }) => name), 'Floor'],
  rows: { gateways: starts },
};
