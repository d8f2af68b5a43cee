import { readToken, tokenFromVariable, writeNewToken } from '../access/token.js';
import { locateHome, prepareHome } from '../config/home.js';
import { CommandError, EXIT_USAGE } from './command-error.js';
import { ifHubRuns } from './connect.js';
import type { HomeOptions } from './options.js';
import { print } from './output.js';

export interface TokenOptions extends HomeOptions {
  readonly rotate?: boolean;
}

export async function token(options: TokenOptions): Promise<void> {
  const home = locateHome(options.home);
  if (options.rotate && tokenFromVariable()) {
    const message =
      'The token is set by the variable MCP_HUB_TOKEN. Change that variable and restart the hub.';
    throw new CommandError(message, EXIT_USAGE);
  }
  const current = options.rotate ? undefined : readToken(home);
  if (current) return print(current);
  prepareHome(home);
  print(writeNewToken(home));
  // Presenting the new token makes a running hub take it up before this command ends.
  await ifHubRuns(options, () => Promise.resolve());
}
