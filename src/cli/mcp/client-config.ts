import { packagePath } from '../../base/package.js';
import { isLoopbackUrl } from '../../base/platform/loopback.js';
import { locateHome } from '../../home/home.js';
import { readToken, tokenFromVariable } from '../../home/token.js';
import { CommandError, EXIT_USAGE } from '../command-error.js';
import { locateHub } from '../connect.js';
import type { ClientOptions } from '../options.js';
import { printJson } from '../output.js';
import { Endpoint, endpointUrl } from './endpoint.js';
import { discard } from './http-response.js';

export interface ClientConfigOptions extends ClientOptions {
  readonly http?: boolean;
}

const CHECK_MS = 3000;

async function httpEntry(options: ClientOptions): Promise<object> {
  const hub = await locateHub(options);
  const url = endpointUrl(hub.url);
  // This only prints the token, so the hub need not run yet.
  const token = isLoopbackUrl(hub.url) ? readToken(locateHome(options.home)) : hub.token;
  if (token) return { type: 'http', url: url.href, headers: { Authorization: `Bearer ${token}` } };
  const message = `The token of the hub at ${url.origin} is not known here. Give it in the variable MCP_HUB_TOKEN.`;
  throw new CommandError(message, EXIT_USAGE);
}

/** With whole paths, since a desktop program has neither the PATH nor the variables of a terminal. */
function stdioEntry(options: ClientOptions): object {
  const address = options.url === undefined ? [] : ['--url', endpointUrl(options.url).origin];
  const token = tokenFromVariable();
  return {
    command: process.execPath,
    args: [packagePath('bin/mcp-hub.js'), 'stdio', '--home', locateHome(options.home).folder, ...address],
    env: token && { MCP_HUB_TOKEN: token },
  };
}

/** Fails if a running hub refuses the token. No answer is no failure, since the hub may be started later. */
async function checkToken(options: ClientOptions): Promise<void> {
  const request = { method: 'GET', signal: AbortSignal.timeout(CHECK_MS) } as const;
  const response = await new Endpoint(options).send(request).catch(() => undefined);
  if (response) discard(response);
  if (response?.status !== 401) return;
  const cause = tokenFromVariable()
    ? "does not use the token in this terminal's variable MCP_HUB_TOKEN. Correct that variable, or unset it."
    : 'uses a token that is not known here. Give it in the variable MCP_HUB_TOKEN, as when the hub was started, or give its home folder with --home.';
  const { origin } = endpointUrl((await locateHub(options)).url);
  throw new CommandError(`The hub that runs at ${origin} ${cause}`);
}

export async function clientConfig(options: ClientConfigOptions): Promise<void> {
  const entry = options.http ? await httpEntry(options) : stdioEntry(options);
  await checkToken(options);
  printJson({ mcpServers: { 'mcp-hub': entry } });
}
