// Prints the tables of docs/performance.md. Progress goes to stderr, so that stdout is only Markdown.
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { Command, InvalidArgumentError } from 'commander';
import { packagePath } from '../../src/base/package.js';
import { ENGINES } from '../support/hub.js';
import { chart, type Group } from './chart.js';
import { closeAllScopes, scoped } from './scope.js';
import { markdown, type Line, type Table } from './table.js';
import { browser } from './tables/browser.js';
import { commands } from './tables/commands.js';
import { counts } from './tables/count-growth.js';
import { gateway, start } from './tables/gateway.js';
import { llama } from './tables/llama.js';
import { longChats } from './tables/long-chats.js';
import { manyTools } from './tables/many-tools.js';
import { memory } from './tables/memory.js';
import { oldCalls } from './tables/old-calls.js';
import { paths } from './tables/paths.js';
import { payloads } from './tables/payload-growth.js';
import { websocket } from './tables/websocket.js';

const TABLES: Record<string, Table> = {
  websocket,
  gateway,
  start,
  paths,
  payloads,
  counts,
  commands,
  browser,
  calls: oldCalls,
  tools: manyTools,
  chats: longChats,
  memory,
  llama,
};
const RIVALS: Record<string, string> = {
  websocket: 'WebSocket calls, against a plain ws relay',
  gateway: 'MCP gateway, against the best of three peers',
};
const LONGEST_ROW_MS = 600_000;

function positive(text: string) {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Give a number above 0.');
  return Number(text);
}

const rowList = Object.entries(TABLES).map(([id, { rows }]) => `  ${id}: ${Object.keys(rows).join(' ')}`);
const command = new Command('npm run bench --')
  .argument('[rows...]', 'tables, or rows as table:row (default: all)')
  .option('--rounds <count>', 'rounds after the warm-up', (text) => Math.ceil(positive(text)), 3)
  .option('--seconds <length>', 'the length of a round under load', positive, 1.5)
  .option('--profile', "write the hub's CPU profile to TABLE-ROW.cpuprofile; this slows it")
  .option('--tool-list <file>', 'JSON: {servers: {NAME: [MCP tools]}, queries: [{query, server, tool}]}')
  .option('--chart', 'write the ratios to docs/images/performance.svg')
  .addHelpText('after', `\nTables and their rows:\n${rowList.join('\n')}`)
  .parse();
const options = command.opts<{
  rounds: number;
  seconds: number;
  profile?: true;
  chart?: true;
  toolList?: string;
}>();
const { rounds, seconds, toolList } = options;

const known = Object.entries(TABLES).flatMap(([id, { rows }]) => [
  id,
  ...Object.keys(rows).map((row) => `${id}:${row}`),
]);
const unknown = command.args.find((name) => !known.includes(name));
if (unknown) command.error(`There is no "${unknown}". Choose from:\n${rowList.join('\n')}`, { exitCode: 2 });
if (process.platform !== 'linux')
  command.error('The benchmark reads /proc. Run it on Linux, or in WSL or Docker.');

const isWanted = (id: string, row: string) =>
  command.args.length === 0 || command.args.includes(id) || command.args.includes(`${id}:${row}`);

function describeRun() {
  const memory = Math.round(totalmem() / 2 ** 30);
  return (
    `Measured on ${availableParallelism()} cores of ${cpus()[0]?.model.trim()} with ${memory} GiB, Linux ${release()}, ` +
    `Node ${process.versions.node} and the \`${ENGINES[0]}\` engine, at a load average of ${loadavg()[0]!.toFixed(1)} ` +
    `before the run. Each figure is the median of ${rounds} interleaved rounds after a warm-up; a round under load ` +
    `lasts ${seconds} s. Every reply is checked. The hub has its default settings and logs to a file. CPU time and ` +
    `RSS come from \`/proc\`, and include a program's helper processes but not the MCP server behind it.` +
    `${options.profile ? ' **The profiler was on.**' : ''}\n`
  );
}

async function runRow(id: string, row: string): Promise<Line[]> {
  console.error(`Running ${id}:${row}…`);
  const { rows, roundShare = 1 } = TABLES[id]!;
  const settings = {
    rounds,
    toolList,
    seconds: seconds * roundShare,
    profile: options.profile && `${id}-${row}`,
  };
  const stuck = async () => {
    await delay(LONGEST_ROW_MS + rounds * seconds * 10_000, undefined, { ref: false });
    throw new Error('A reply never came.');
  };
  try {
    return await scoped(settings, (run) => Promise.race([rows[row]!(run), stuck()]));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
    return [{ cells: [`${id}:${row}`, '**failed**'] }];
  }
}

// However the run is cut short, it leaves no program running.
for (const event of ['SIGINT', 'SIGTERM', 'uncaughtException']) {
  process.on(event, (cause) => {
    console.error('Stopping:', cause);
    void closeAllScopes().finally(() => process.exit(1));
  });
}

console.log(describeRun());
const groups: Group[] = [];
for (const [id, table] of Object.entries(TABLES)) {
  const lines: Line[] = [];
  for (const row of Object.keys(table.rows)) if (isWanted(id, row)) lines.push(...(await runRow(id, row)));
  if (lines.length > 0) console.log(markdown(table, lines));
  const ratios = lines.flatMap(({ ratio }) => ratio ?? []);
  if (ratios.length > 0) groups.push({ title: RIVALS[id]!, ratios });
}

if (options.chart) {
  if (groups.length === 0 || process.exitCode) {
    command.error('No chart was written. It needs the websocket or gateway table, and no failed row.');
  }
  mkdirSync(packagePath('docs/images'), { recursive: true });
  writeFileSync(packagePath('docs/images/performance.svg'), chart(groups));
}
