import { escapeControls } from '../base/text/escape-controls.js';
import { configProblem } from '../home/config-file.js';
import { locateHome } from '../home/home.js';
import { withHub } from './connect.js';
import type { ClientOptions } from './options.js';
import { print, printJson, printTable } from './output.js';

function duration(milliseconds: number): string {
  const minutes = Math.floor(milliseconds / 60_000);
  if (minutes === 0) return `${Math.floor(milliseconds / 1000)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export async function status(options: ClientOptions): Promise<void> {
  const hub = await withHub(options, (client) => client.request('get_status', {}));
  const problem = options.url === undefined ? configProblem(locateHome(options.home).config) : undefined;
  if (options.json) return printJson({ ...hub, configProblem: problem });
  const lock = (fixedBy: string | undefined): string => (fixedBy ? ` (locked by ${fixedBy})` : '');
  printTable([
    ['Version', hub.version],
    ['Running for', duration(hub.uptimeMs)],
    ['Host', hub.host],
    ['Port', hub.port + lock(hub.locked.port)],
    ['Engine', hub.engine],
    ['Log level', hub.logLevel + lock(hub.locked.logLevel)],
    ['Clients', `${hub.clients} (this command is one)`],
    ['Tools', hub.tools],
    ['Calls in flight', hub.callsInFlight],
  ]);
  if (problem) print(escapeControls(`\n${problem}\nUntil then, the hub keeps its last good settings.`));
}

export async function tools(options: ClientOptions): Promise<void> {
  const { tools: list } = await withHub(options, (client) => client.request('list_tools', {}));
  const sorted = list.toSorted((first, second) => (first.name < second.name ? -1 : 1));
  if (options.json) return printJson(sorted);
  if (sorted.length === 0) {
    return print(
      'The hub has no tools. Add a server with "mcp-hub server add", or put a module in the tools folder.',
    );
  }
  printTable([
    ['NAME', 'SOURCE', 'DESCRIPTION'],
    ...sorted.map((tool) => [tool.name, tool.source, tool.description]),
  ]);
}
