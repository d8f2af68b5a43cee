// Echo calls along each path through the hub.
import { eventually } from '../support/wait.js';
import { callTool, connectStdio, connectStreamable, type McpClient } from './clients/mcp.js';
import { Watcher } from './clients/watcher.js';
import { WebSocketClient } from './clients/websocket.js';
import type { Load } from './measure.js';
import { ECHO_SCHEMA, echoCalls, echoIn, expectReply } from './payloads.js';
import { makeHome, startCommand, startHub } from './programs/hub.js';
import { echoServer, type Program } from './programs/launch.js';
import type { Run } from './table.js';

export interface Shape {
  body: unknown;
  inFlight: number;
  watchers?: number;
  /** Each message is written at once, as by a plain `ws` script or a browser. */
  isUngathered?: boolean;
}

export type Path = (run: Run, shape: Shape) => Promise<Load>;

const CALLERS = 4;
/** Started, running, completed, success. */
const BROADCASTS_A_CALL = 4;
const SERVER_ECHO = 'echo__echo';

const several = <Item>(length: number, make: () => Promise<Item>) =>
  Promise.all(Array.from({ length }, make));

async function webSocketCalls(run: Run, program: Program, tool: string, shape: Shape): Promise<Load> {
  const callers = await several(CALLERS, () => WebSocketClient.connect(run, program));
  for (const caller of callers) caller.gathersWrites = !shape.isUngathered;
  const watchers = await several(shape.watchers ?? 0, () => Watcher.connect(run, program));
  let owed = 0;
  return {
    pids: [program.pid],
    inFlight: shape.inFlight,
    call: echoCalls(shape.body, (args, lane) => {
      owed += BROADCASTS_A_CALL;
      const reply = callers[lane % CALLERS]!.call(tool, args);
      return tool === SERVER_ECHO ? reply.then(echoIn) : reply;
    }),
    async drain() {
      await eventually(() => watchers.every(({ messageCount }) => messageCount === owed), 'every broadcast');
    },
  };
}

/** Waits for the tool, and shows that the hub under test does check its arguments. */
async function untilChecking(run: Run, hub: Program, tool: string) {
  const client = await WebSocketClient.connect(run, hub);
  const refusal = await eventually(async () => {
    const reply = await client.call(tool, '{"serial":-1,"body":""}');
    return reply.code !== 'TOOL_NOT_FOUND' && reply;
  }, `the tool ${tool}`);
  expectReply(refusal.code === 'INVALID_ARGUMENTS', refusal);
}

async function provideEcho(run: Run, program: Program, shape: Shape) {
  const provider = await WebSocketClient.connect(run, program);
  provider.gathersWrites = !shape.isUngathered;
  await provider.request('register_tool', { name: 'echo', schema: ECHO_SCHEMA });
}

export async function throughBaseline(run: Run, baseline: Program, shape: Shape) {
  await provideEcho(run, baseline, shape);
  return webSocketCalls(run, baseline, 'echo', shape);
}

export async function throughHub(run: Run, hub: Program, shape: Shape) {
  await provideEcho(run, hub, shape);
  await untilChecking(run, hub, 'echo');
  return webSocketCalls(run, hub, 'echo', shape);
}

/** A home's starter tools load at their own pace, and a watcher would count their announcements. */
async function startSettledHub(run: Run, flags: string[] = []) {
  const hub = await startHub(run, makeHome(run), flags);
  const client = await WebSocketClient.connect(run, hub);
  await eventually(async () => (await client.request('list_tools')).tools.length >= 3, 'the starter tools');
  return hub;
}

export const toProvider: Path = async (run, shape) => throughHub(run, await startSettledHub(run), shape);

export const onPortableEngine: Path = async (run, shape) =>
  throughHub(run, await startSettledHub(run, ['--engine', 'node']), shape);

export const toModule: Path = async (run, shape) => {
  const hub = await startHub(run, makeHome(run, { modules: ['echo'] }));
  await untilChecking(run, hub, 'echo');
  return webSocketCalls(run, hub, 'echo', shape);
};

export async function startHubWithServer(run: Run) {
  const home = makeHome(run, { mcpServers: { echo: echoServer() } });
  const hub = await startHub(run, home);
  await untilChecking(run, hub, SERVER_ECHO);
  return { hub, home };
}

export const toServer: Path = async (run, shape) =>
  webSocketCalls(run, (await startHubWithServer(run)).hub, SERVER_ECHO, shape);

export function mcpCalls(client: McpClient, tool: string, body: unknown) {
  return echoCalls(body, (args) => callTool(client, tool, args).then(echoIn));
}

export const overHttp: Path = async (run, { body, inFlight }) => {
  const { hub } = await startHubWithServer(run);
  return {
    pids: [hub.pid],
    inFlight,
    call: mcpCalls(await connectStreamable(run, hub.port), SERVER_ECHO, body),
  };
};

export const overBridge: Path = async (run, { body, inFlight }) => {
  const { hub, home } = await startHubWithServer(run);
  const bridge = startCommand(run, home, ['stdio']);
  return {
    pids: [hub.pid, bridge.pid!],
    inFlight,
    call: mcpCalls(await connectStdio(bridge), SERVER_ECHO, body),
  };
};
