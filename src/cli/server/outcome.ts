import type { Home } from '../../home/home.js';
import { ifHubRuns } from '../connect.js';
import type { LocalOptions } from '../options.js';
import { configuredServers, reportWithoutHub } from './configured.js';
import type { ServerReport } from './report.js';
import { serversOf, statusesOf, whenStarted } from './wait.js';

export interface Outcome {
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
