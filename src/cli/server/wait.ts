import { setTimeout as delay } from 'node:timers/promises';
import yoctoSpinner from 'yocto-spinner';
import { escapeToOneLine } from '../../base/text/escape-controls.js';
import type { Home } from '../../home/home.js';
import type { HubClient } from '../../protocol/hub-client.js';
import type { ServerStatus } from '../../protocol/messages.js';
import { CommandError } from '../command-error.js';
import { ifHubRuns } from '../connect.js';
import type { LocalOptions } from '../options.js';
import { configuredServers, reportWithoutHub } from './configured.js';
import { isUsable, type ServerReport, type ToolSummary } from './report.js';

/** Servers that run, in a hub or in this process. */
export interface RunningServers {
  list(): Promise<ServerStatus[]>;
  tools(): Promise<ToolSummary[]>;
}

const POLL_MS = 100;
const SLOW_START_SECONDS = 5;

export const serversOf = (client: HubClient): RunningServers => ({
  list: async () => (await client.request('list_servers', {})).servers,
  tools: async () => (await client.request('list_tools', {})).tools,
});

async function statusesOf(servers: RunningServers, names: readonly string[]): Promise<ServerStatus[]> {
  const byName = new Map((await servers.list()).map((status) => [status.name, status]));
  return names.map((name) => {
    if (byName.has(name)) return byName.get(name)!;
    throw new CommandError(`The hub has no server named "${name}". Run "mcp-hub doctor" to see why.`);
  });
}

function progressText(starting: readonly ServerStatus[], seconds: number): string {
  const text = `Starting ${starting.map(({ name }) => escapeToOneLine(name)).join(', ')}`;
  if (seconds < SLOW_START_SECONDS) return text;
  return `${text} (${seconds} s)\n  A first start may take minutes to download. Ctrl+C keeps the entry.`;
}

/** Shows a spinner until none of the named servers is starting. */
export async function whenStarted(
  servers: RunningServers,
  names: readonly string[],
  { exitsOnSignal = true }: { exitsOnSignal?: boolean } = {},
): Promise<ServerReport[]> {
  const spinner = yoctoSpinner({ handleSignals: exitsOnSignal });
  const began = performance.now();
  try {
    for (;;) {
      const statuses = await statusesOf(servers, names);
      const starting = statuses.filter(({ state }) => state === 'starting');
      if (starting.length === 0) return withTools(statuses, await servers.tools());
      const text = progressText(starting, Math.floor((performance.now() - began) / 1000));
      // Where it cannot animate, the spinner prints each new text on a line of its own.
      if (process.stderr.isTTY && !spinner.isSpinning) spinner.start(text);
      else if (spinner.isSpinning && spinner.text !== text) spinner.text = text;
      await delay(POLL_MS);
    }
  } finally {
    spinner.stop();
  }
}

function withTools(statuses: readonly ServerStatus[], tools: readonly ToolSummary[]): ServerReport[] {
  return statuses.map((status) => ({
    ...status,
    tools: tools
      .filter(({ source }) => isUsable(status) && source === `server:${status.name}`)
      .map(({ name, description, source }) => ({ name, description, source })),
  }));
}

interface Outcome {
  readonly isHubRunning: boolean;
  readonly reports: ServerReport[];
}

/** What has become of servers after an edit. A hub reads config.json before it lists them. */
export async function outcomeFor(
  names: readonly string[],
  home: Home,
  options: LocalOptions,
): Promise<Outcome> {
  const inHub = await ifHubRuns<ServerReport[]>(options, (client) =>
    (options.wait === false ? statusesOf : whenStarted)(serversOf(client), names),
  );
  if (inHub) return { isHubRunning: true, reports: inHub };
  const wanted = new Set(names);
  const entries = configuredServers(home).filter(({ name }) => wanted.has(name));
  return { isHubRunning: false, reports: entries.map((entry) => reportWithoutHub(entry, home)) };
}
