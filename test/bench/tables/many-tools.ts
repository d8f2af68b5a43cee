import { readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as delay } from 'node:timers/promises';
import MiniSearch from 'minisearch';
import { packagePath } from '../../../src/base/package.js';
import { portableSchema } from '../../../src/extension/model/portable-schema.js';
import { ToolSearch } from '../../../src/extension/reply/search.js';
import { safeName } from '../../../src/protocol/safe-name.js';
import { startChatStage } from '../../browser/support/chat-stage.js';
import { LocalServer, sendJson } from '../../support/servers/local-server.js';
import { eventually } from '../../support/wait.js';
import { WebSocketClient } from '../clients/websocket.js';
import { elapsedMs } from '../measure.js';
import { expectReply } from '../payloads.js';
import { installPackages } from '../programs/gateways.js';
import { makeHome, startHub } from '../programs/hub.js';
import { contextOf, countTokens, inTavern } from '../programs/tavern.js';
import { scoped } from '../scope.js';
import { duration, figure, mebibytes, verdict, type Line, type Run, type Table } from '../table.js';
import { rssWithHelpersMiB } from '../usage.js';

/** The shape of the file that `--tool-list` names. */
interface ToolList {
  servers: Record<string, { name: string; description?: string; inputSchema: any }[]>;
  queries: { query: string; server: string; tool: string }[];
}

const NO_LIST = [{ cells: ['Not measured: give a list of tools with `--tool-list FILE`'] }];
/** Until the hub has checked its tool modules, which takes a process for a moment. */
const SETTLING_MS = 6000;
const FOUND = 8;

const installed = (script: string, env = {}) => ({
  command: process.execPath,
  args: [packagePath(`test/bench/node_modules/${script}`)],
  env,
});

const SIX_SERVERS = {
  brave: installed('@brave/brave-search-mcp-server/dist/index.js', { BRAVE_API_KEY: 'not-a-real-key' }),
  playwright: installed('@playwright/mcp/cli.js'),
  github: installed('@modelcontextprotocol/server-github/dist/index.js'),
  context7: installed('@upstash/context7-mcp/dist/index.js'),
  thinking: installed('@modelcontextprotocol/server-sequential-thinking/dist/index.js'),
  memory: installed('@modelcontextprotocol/server-memory/dist/index.js'),
};

/** Each of a list's servers, under a path of its own. */
class ListedServers extends LocalServer {
  tools: ToolList['servers'][string][] = [];

  protected serve(request: IncomingMessage, body: string, response: ServerResponse) {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method } = JSON.parse(body);
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'listed', version: '1' },
      },
      'tools/list': { tools: this.tools[Number(request.url!.slice(1))] },
      ping: {},
    }[method as string];
    const error = { code: -32601, message: 'Method not found' };
    return sendJson(response, 200, { jsonrpc: '2.0', id, ...(result ? { result } : { error }) });
  }
}

async function untilAll(list: () => Promise<{ state: string }[]>, state: string) {
  await eventually(
    async () => (await list()).every((server) => server.state === state),
    `servers to be ${state}`,
    120_000,
  );
}

/** What a message spends on definitions, and what all of them would cost. */
async function definitions(run: Run, mcpServers: Record<string, object>) {
  const stage = await startChatStage(run, { hub: { home: makeHome(run, { mcpServers }) } });
  const { provider, model, tab } = stage;
  await untilAll(async () => (await provider.request('list_servers')).data.servers, 'ready');
  const tools = (await provider.request('list_tools')).data.tools.filter(
    ({ source }: any) => source !== 'module',
  );
  await stage.untilKnown(tools.at(-1).name, tools.at(-1).revision);
  await tab.setCompletionSettings(contextOf(128_000));
  await stage.converse('Hello.');
  const all = tools.map(({ name, description, schema }: any) => ({
    type: 'function',
    function: { name: safeName(name), description, parameters: portableSchema(schema) },
  }));
  const [sent, whole] = [
    await countTokens(stage, JSON.stringify(model.lastRequest.tools)),
    await countTokens(stage, JSON.stringify(all)),
  ];

  // A tool that fits the budget is found by its name, and is still offered in the next reply.
  const { name } = all.find((tool: object) => JSON.stringify(tool).length < 1000).function;
  await stage.converse('Find it.', { name: 'find_tools', args: { query: name } });
  await stage.converse('Again.');
  expectReply(model.offeredTools.includes(name), model.offeredTools);
  return { count: tools.length, sent, whole };
}

async function sixDefinitions(run: Run): Promise<Line[]> {
  installPackages();
  const { count, sent, whole } = await definitions(run, SIX_SERVERS);
  return [
    {
      cells: [
        `Tokens of definitions, six servers with ${count} tools`,
        figure(sent),
        figure(whole),
        verdict('1,200', sent <= 1200),
      ],
    },
  ];
}

async function sixAtRest(run: Run): Promise<Line[]> {
  installPackages();
  const home = makeHome(run, { mcpServers: SIX_SERVERS });
  const rss = (state: string) =>
    scoped(run, async (scope) => {
      const hub = await startHub(scope, home);
      const client = await WebSocketClient.connect(scope, hub);
      await untilAll(async () => (await client.request('list_servers')).servers, state);
      await delay(SETTLING_MS);
      return rssWithHelpersMiB([hub.pid]);
    });
  const [running, resting] = [await rss('ready'), await rss('idle')];
  return [
    {
      cells: [
        'RSS at rest with those, after a restart',
        mebibytes(resting),
        mebibytes(running),
        verdict('100 MiB', resting <= 100),
      ],
    },
  ];
}

const readList = (path: string): ToolList => JSON.parse(readFileSync(path, 'utf8'));

async function listDefinitions(run: Run): Promise<Line[]> {
  if (!run.toolList) return NO_LIST;
  const { servers } = readList(run.toolList);
  const listed = await new ListedServers(run).up();
  listed.tools = Object.values(servers);
  const entries = Object.keys(servers).map((name, index) => [name, { url: `${listed.origin}/${index}` }]);
  const { count, sent, whole } = await definitions(run, Object.fromEntries(entries));
  return [
    {
      cells: [
        `Tokens of definitions, a list of ${count} tools`,
        figure(sent),
        figure(whole),
        verdict('2,000', sent <= 2000),
      ],
    },
  ];
}

async function search(run: Run): Promise<Line[]> {
  if (!run.toolList) return NO_LIST;
  const { servers, queries } = readList(run.toolList);
  const nameOf = (server: string, tool: string) => safeName(`${server}__${tool}`);
  const tools = Object.entries(servers).flatMap(([server, list]) =>
    list.map(({ name, description = '', inputSchema }) => ({
      name: nameOf(server, name),
      server,
      description,
      parameters: inputSchema,
    })),
  );
  const ours = new ToolSearch(tools);
  const plain = new MiniSearch({
    idField: 'name',
    fields: ['words', 'description'],
    searchOptions: { boost: { words: 2 } },
  });
  plain.addAll(tools.map((tool) => ({ ...tool, words: tool.name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ') })));
  const hits = (find: (query: string) => string[]) =>
    queries.filter(({ query, server, tool }) => find(query).includes(nameOf(server, tool))).length;
  const found = hits((query) => ours.find(query, FOUND));
  const baseline = hits((query) =>
    plain
      .search(query)
      .slice(0, FOUND)
      .map(({ id }) => id),
  );
  const reached = tools.filter(({ name }) => ours.find(name, FOUND).includes(name)).length;

  const firstSearch = (copies: number) => {
    const many = Array.from({ length: copies }, (_, copy) =>
      tools.map((tool) => ({ ...tool, name: `${tool.name}${copy}` })),
    );
    return elapsedMs(async () => new ToolSearch(many.flat()).find(queries[0]!.query, FOUND));
  };
  const goal = Math.ceil((queries.length * 45) / 53);
  return [
    {
      cells: [
        'Of those, found by their names',
        String(reached),
        '',
        verdict('All', reached === tools.length),
      ],
    },
    {
      cells: [
        `Of its ${queries.length} queries, with the chosen tool among the first eight`,
        String(found),
        String(baseline),
        verdict(String(goal), found >= goal),
      ],
    },
    {
      cells: [
        'The first search, and with ten times the tools',
        `${duration(await firstSearch(1))}, ${duration(await firstSearch(10))}`,
      ],
    },
  ];
}

export const manyTools: Table = {
  title: 'Many tools',
  method:
    "The six are Brave Search, Playwright, GitHub (the protocol's reference server), Context7, Sequential Thinking " +
    'and Memory, from npm. Definitions are those of a request from real SillyTavern at a context of 128,000, the ' +
    'starter tools included. The baselines are all definitions sent, all servers running, and MiniSearch over ' +
    'split names and descriptions.',
  columns: ['Case', 'mcp-hub', 'Baseline', 'Goal'],
  rows: { six: inTavern(sixDefinitions), rest: sixAtRest, list: inTavern(listDefinitions), search },
};
