import { tokenFromVariable } from '../../access/token.js';
import { locateHome } from '../../config/home.js';
import { packagePath } from '../../package.js';
import { CommandError, EXIT_USAGE } from '../command-error.js';
import type { ClientOptions } from '../options.js';
import { printJson } from '../output.js';
import { locateEndpoint } from './endpoint.js';

export interface ClientConfigOptions extends ClientOptions {
  readonly http?: boolean;
}

function httpEntry(options: ClientOptions): object {
  const { url, authorization } = locateEndpoint(options);
  if (authorization) return { type: 'http', url: url.href, headers: { Authorization: authorization } };
  const message = `The token of the hub at ${url.origin} is not known here. Give it in the variable MCP_HUB_TOKEN.`;
  throw new CommandError(message, EXIT_USAGE);
}

/** With whole paths, since a desktop program has neither the PATH nor the variables of a terminal. */
function stdioEntry(options: ClientOptions): object {
  const address = options.url === undefined ? [] : ['--url', locateEndpoint(options).url.origin];
  const token = tokenFromVariable();
  return {
    command: process.execPath,
    args: [packagePath('bin/mcp-hub.js'), 'stdio', '--home', locateHome(options.home).folder, ...address],
    env: token && { MCP_HUB_TOKEN: token },
  };
}

export function clientConfig(options: ClientConfigOptions): void {
  printJson({ mcpServers: { 'mcp-hub': options.http ? httpEntry(options) : stdioEntry(options) } });
}
