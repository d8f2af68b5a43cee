// JSON-RPC's error codes, for both sides of MCP.

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** MCP's own, up to 2025-11-25. Later versions say `INVALID_PARAMS`. */
export const RESOURCE_NOT_FOUND = -32002;
