import { escapeControls } from '../../base/text/escape-controls.js';
import { configProblem } from '../../home/config-file.js';
import { locateHome } from '../../home/home.js';
import { ifHubRuns } from '../connect.js';
import type { ClientOptions } from '../options.js';
import { print, printJson } from '../output.js';
import { configuredServers, reportWithoutHub } from './configured.js';
import { printServerTable, START_THE_HUB } from './report.js';
import { serversOf } from './wait.js';

export async function list(options: ClientOptions): Promise<void> {
  const home = locateHome(options.home);
  const inHub = await ifHubRuns(options, (client) => serversOf(client).list());
  const reports = inHub ?? configuredServers(home).map((entry) => reportWithoutHub(entry, home));
  if (options.json) printJson(reports);
  else if (reports.length > 0) printServerTable(reports);
  else print('There are no servers yet. Add one with "mcp-hub server add" or "mcp-hub server import".');
  if (!inHub) console.error(`\n${START_THE_HUB}`);
  // Someone who has just edited the file would otherwise wonder why nothing changed.
  const problem = inHub && options.url === undefined && configProblem(home.config);
  if (problem) console.error(escapeControls(`\n${problem}\nUntil then, the hub runs the servers above.`));
}
