import { withHub } from './connect.js';
import type { ClientOptions } from './options.js';
import { print, printJson, printTable } from './output.js';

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
