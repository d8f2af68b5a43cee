// Browser code uses this file too, so it imports nothing.

/** What a client hears until it subscribes. */
export const DEFAULT_BROADCASTS = [
  'tool_registered',
  'tool_unregistered',
  'tool_execution_started',
  'tool_execution_status',
  'tool_execution_completed',
  'tool_execution_failed',
] as const;

/** The last two reach only members who ask for them. */
export const BROADCAST_TYPES = [...DEFAULT_BROADCASTS, 'status_changed', 'servers_changed'] as const;

export type BroadcastType = (typeof BROADCAST_TYPES)[number];
