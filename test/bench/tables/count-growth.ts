import { eventually } from '../../support/wait.js';
import { WebSocketClient } from '../clients/websocket.js';
import { throughHub } from '../loads.js';
import { elapsedMs, interleaved, underLoad } from '../measure.js';
import { countSamples, expectReply, sampleTool } from '../payloads.js';
import { makeHome, startHub, type HomeContents } from '../programs/hub.js';
import { echoServer, type Program } from '../programs/launch.js';
import { scoped } from '../scope.js';
import { mebibytes, type Run, type Table } from '../table.js';
import { rssMiB } from '../usage.js';
import { GROWTH_COLUMNS, growthLines } from './growth-line.js';
import { SMALL } from './websocket.js';

/** Within the system's queue of connections that wait to be accepted. */
const CONNECTING_AT_ONCE = 100;

const range = (length: number) => Array.from({ length }, (_, index) => index);

/** Without the starter tools, which would count towards the limit of 10,000. */
const startEmptyHub = (run: Run) => startHub(run, makeHome(run, { modules: [] }));

/** Asks again as soon as it is answered: a pause between polls would be longer than what is timed. */
async function untilStatus(client: WebSocketClient, field: string, wanted: number) {
  while ((await client.request('get_status'))[field] !== wanted);
}

async function tools(run: Run) {
  const hub = await startEmptyHub(run);
  const observer = await WebSocketClient.connect(run, hub, ['tool_registered', 'tool_unregistered']);
  const trial = (count: number) => async () => {
    const provider = await WebSocketClient.connect(run, hub);
    observer.broadcastCount = 0;
    const register = (index: number) => provider.request('register_tool', sampleTool(index));
    const registering = await elapsedMs(async () => {
      await Promise.all(range(count).map(register));
      await untilStatus(observer, 'tools', count);
    });
    const listing = await elapsedMs(async () => {
      const listed = countSamples((await observer.request('list_tools')).tools);
      expectReply(listed === count, `${listed} tools`);
    });
    provider.socket.terminate();
    const dropping = await elapsedMs(() => untilStatus(observer, 'tools', 0));
    expectReply(observer.broadcastCount === 2 * count, `${observer.broadcastCount} broadcasts`);
    return { registering, listing, dropping };
  };
  return growthLines(await interleaved(run, [trial(1000), trial(10_000)]), {
    registering: '1,000 tools: registered, with one watcher',
    listing: '1,000 tools: listed',
    dropping: '1,000 tools: dropped when their provider leaves',
  });
}

async function connectIdle(run: Run, hub: Program, count: number) {
  const clients: WebSocketClient[] = [];
  while (clients.length < count) {
    clients.push(
      ...(await Promise.all(range(CONNECTING_AT_ONCE).map(() => WebSocketClient.connect(run, hub)))),
    );
  }
  return clients;
}

async function connections(run: Run) {
  const trial = (count: number) => () =>
    scoped(run, async (scope) => {
      const hub = await startEmptyHub(scope);
      const observer = await WebSocketClient.connect(scope, hub);
      let clients: WebSocketClient[] = [];
      const opening = await elapsedMs(async () => (clients = await connectIdle(scope, hub, count)));
      const rss = rssMiB(hub.pid);
      const closing = await elapsedMs(() => {
        for (const client of clients) client.socket.terminate();
        return untilStatus(observer, 'clients', 1);
      });
      return { opening, closing, rss };
    });
  const samples = await interleaved(run, [trial(500), trial(5000)]);

  const callsBeside = async (count: number) => {
    const hub = await startEmptyHub(run);
    await connectIdle(run, hub, count);
    return throughHub(run, hub, SMALL);
  };
  const figures = await underLoad(run, [await callsBeside(500), await callsBeside(5000)]);
  return [
    ...growthLines(samples, {
      opening: '500 idle connections: opened',
      closing: '500 idle connections: closed',
    }),
    ...growthLines(samples, { rss: "500 idle connections: the hub's RSS" }, mebibytes),
    ...growthLines(figures, { cpuMs: '500 idle connections: CPU for a call beside them' }),
  ];
}

/** Each server or module gives one sample tool. */
function starting(label: string, count: number, contentsOf: (names: string[]) => HomeContents) {
  return async (run: Run) => {
    const trials = [count, 10 * count].map((size) => {
      const home = makeHome(run, contentsOf(range(size).map((index) => String(index))));
      return () =>
        scoped(run, async (scope) => ({
          ms: await elapsedMs(async () => {
            const client = await WebSocketClient.connect(scope, await startHub(scope, home));
            await eventually(
              async () => countSamples((await client.request('list_tools')).tools) === size,
              label,
            );
          }),
        }));
    });
    return growthLines(await interleaved(run, trials), { ms: label });
  };
}

export const counts: Table = {
  title: 'Growth with the number of things',
  method:
    "Elapsed time as a client sees it, unless stated, with the case's number and with ten times as many.",
  columns: GROWTH_COLUMNS,
  rows: {
    tools,
    connections,
    servers: starting("2 stdio servers: from the hub's start until all are listed", 2, (names) => ({
      mcpServers: Object.fromEntries(names.map((name) => [`server${name}`, echoServer(1)])),
    })),
    modules: starting("2 tool modules: from the hub's start until all are listed", 2, (names) => ({
      modules: names.map((name) => `sample_${name}`),
    })),
  },
};
