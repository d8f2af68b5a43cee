// What the door and the stdio bridge agree on, so that a kept connection loses no call to a restart.

/** Marks the refusal of a hub that is shutting down. The request has not run, and the next hub may take it. */
export const STOPPING_HEADER = 'mcp-hub-stopping';

/**
 * How soon after a request the bridge may use its connection again, and so how long a stopping hub stays to
 * refuse. Less than a hub takes to restart, and far less than it or a proxy lets a connection idle.
 */
export const REUSE_MS = 100;
