// How a hub finds out that it is configured as its own server. It gives each server an id: in a header, or to a
// program in a variable, which `mcp-hub stdio` turns into that header. Its door refuses a request with that id.

export const INSTANCE_HEADER = 'mcp-hub-instance';
export const INSTANCE_VARIABLE = 'MCP_HUB_INSTANCE';

/** The refusal's HTTP status. */
export const LOOP_DETECTED = 508;
export const OWN_UPSTREAM =
  'This server is the hub itself, and a hub cannot be its own upstream. Remove this entry from "mcpServers".';

/** Over stdio there is no status to go by. */
export const saysOwnUpstream = (message: string): boolean => message.includes('its own upstream');
