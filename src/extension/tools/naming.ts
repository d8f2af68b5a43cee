const SERVER = 'server:';

/** The MCP server that a tool's `source` names, if it is one. */
export const serverOf = (source: string): string | undefined =>
  source.startsWith(SERVER) ? source.slice(SERVER.length) : undefined;
