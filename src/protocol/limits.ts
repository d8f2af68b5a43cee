const MiB = 1024 * 1024;

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS: number = 2 ** 31 - 1;

/** A stateful tool's state, as JSON. */
export const MAX_STATE_BYTES: number = 256 * 1024;
/** A longer `display` line is cut. */
export const MAX_DISPLAY_LENGTH = 1000;

/** Of one call. Later ones are dropped. */
export const MAX_LOG_LINES = 1000;

export const DEFAULT_LIMITS = {
  maxMessageBytes: 32 * MiB,
  maxDepth: 128,
  maxSchemaBytes: 1 * MiB,
  maxTools: 10_000,
  /** Schemas and descriptions of all tools together. */
  maxTotalToolBytes: 128 * MiB,
  maxConnections: 10_000,
  maxCallsPerConnection: 10_000,
  maxTotalCalls: 100_000,
  /** Arguments of all running calls together. */
  maxTotalArgumentBytes: 256 * MiB,
  maxUnsentBytes: 128 * MiB,
  maxTotalUnsentBytes: 256 * MiB,
  /** The system reports a reader's progress only in steps of a megabyte or more, which can take minutes. */
  stallTimeoutMs: 300_000,
  /** How long a call may go without progress. */
  callTimeoutMs: 60_000,
  maxCallMs: 3_600_000,
  shutdownGraceMs: 8_000,
  recentCalls: 200,
  /** How long a tool module may take to load. */
  moduleLoadMs: 20_000,
  /** How long a tool module's process waits for another call. */
  moduleIdleMs: 30_000,
  maxModuleMemoryBytes: 1024 * MiB,
  serverStartTimeoutMs: 300_000,
  /** The longest pause before a server is tried again. */
  serverRetryMaxMs: 30_000,
  maxMcpSessions: 1_000,
  mcpSessionIdleMs: 1_800_000,
};

export type Limits = Readonly<typeof DEFAULT_LIMITS>;
