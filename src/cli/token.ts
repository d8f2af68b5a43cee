import { locateHome, prepareHome } from '../home/home.js';
import { readToken, tokenFromVariable, writeNewToken } from '../home/token.js';
import { HOW_TO_PAIR } from '../protocol/messages.js';
import { CommandError, EXIT_USAGE } from './command-error.js';
import { HubRefused, ifHubRuns, withHub } from './connect.js';
import type { HomeOptions, ClientOptions } from './options.js';
import { print, printJson } from './output.js';

export interface TokenOptions extends HomeOptions {
  readonly rotate?: boolean;
}

/** Fails if a running hub has another token. One that reads the file takes up a new token at once. */
async function checkToken(options: HomeOptions): Promise<void> {
  try {
    await ifHubRuns(options, () => Promise.resolve());
  } catch (error) {
    if (!(error instanceof HubRefused)) throw error;
    const cause = tokenFromVariable()
      ? "the token in this terminal's variable MCP_HUB_TOKEN. Unset that variable, or restart the hub with it."
      : `the token in ${locateHome(options.home).token}. If it was started with the variable MCP_HUB_TOKEN, that value is its token; to change it, change the variable and restart the hub. Otherwise give its home folder with --home.`;
    throw new CommandError(`The hub that runs at ${error.url} does not use ${cause}`);
  }
}

export async function token(options: TokenOptions): Promise<void> {
  const home = locateHome(options.home);
  if (options.rotate && tokenFromVariable()) {
    const message =
      'The token is set by the variable MCP_HUB_TOKEN. Change that variable and restart the hub.';
    throw new CommandError(message, EXIT_USAGE);
  }
  let current = options.rotate ? undefined : readToken(home);
  if (current === undefined) {
    await prepareHome(home);
    current = writeNewToken(home);
  }
  await checkToken(options);
  print(current);
}

export async function pair(options: ClientOptions): Promise<void> {
  const { code } = await withHub(options, (client) => client.request('create_pairing_code', {}));
  if (options.json) return printJson({ code });
  print(code);
  console.error(HOW_TO_PAIR);
}
