import type { Command } from 'commander';
import { subcommand, withHomeOption, withUrlOption, type ClientOptions } from '../options.js';
import type { ClientConfigOptions } from './client-config.js';

export function addMcpCommands(program: Command): void {
  const add = (name: string, description: string, examples: string[]): Command =>
    withUrlOption(withHomeOption(subcommand(program, name, description, examples)));

  add('stdio', 'act as a stdio MCP server that passes everything on to the running hub', ['stdio']).action(
    async (options: ClientOptions) => (await import('./stdio.js')).stdio(options),
  );

  add('client-config', "print the JSON that adds the hub to another MCP client's config", [
    'client-config',
    'client-config --http',
  ])
    .option('--http', 'connect by URL and token, instead of through "mcp-hub stdio"')
    .action(async (options: ClientConfigOptions) =>
      (await import('./client-config.js')).clientConfig(options),
    );
}
