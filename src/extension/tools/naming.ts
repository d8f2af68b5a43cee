const SERVER = 'server:';
const MOST_LISTED = 12;

/** The MCP server that a tool's `source` names, if it is one. */
export const serverOf = (source: string): string | undefined =>
  source.startsWith(SERVER) ? source.slice(SERVER.length) : undefined;

export const listNames = (names: readonly string[]): string =>
  names.slice(0, MOST_LISTED).join(', ') + (names.length > MOST_LISTED ? ', …' : '');
