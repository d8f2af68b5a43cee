import type { JsonObject } from '../base/json/values.js';

export type ErrorCode =
  | 'TOOL_NOT_FOUND'
  | 'INVALID_ARGUMENTS'
  | 'TIMEOUT'
  | 'TOOL_EXECUTION_FAILED'
  | 'PROVIDER_GONE'
  | 'CANCELLED'
  | 'OVERLOADED'
  | 'UNAUTHORIZED'
  | 'DUPLICATE_EXECUTION'
  | 'SERVER_ERROR'
  | 'INVALID_NAME'
  | 'INVALID_SCHEMA'
  | 'TOOL_EXISTS'
  | 'INVALID_HANDLER'
  | 'INVALID_URI'
  | 'RESOURCE_NOT_FOUND'
  | 'INVALID_MESSAGE'
  | 'MESSAGE_TOO_LARGE'
  | 'PROMPT_NOT_FOUND'
  | 'SERVER_NOT_FOUND'
  | 'SERVER_EXISTS'
  | 'INVALID_CODE'
  | 'INVALID_CONFIG'
  | 'SETTING_LOCKED';

/** A plain object, since calls fail often and an `Error` costs a stack trace. */
export interface Failure {
  readonly code: ErrorCode;
  /** What happened and what to do. */
  readonly message: string;
  /** The code that a tool gave for its own failure. Callers see it in place of `code`. */
  readonly toolCode?: string | number;
  /** What the caller would have to be able to answer, as MCP's client capabilities. */
  readonly missingCapabilities?: JsonObject | undefined;
}

/** A failure that is thrown. Its message is meant for the user. */
export class HubError extends Error implements Failure {
  declare readonly missingCapabilities?: JsonObject | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

/** Why the hub closed a WebSocket. */
export const CloseCode = {
  ShuttingDown: 1001,
  TryAgainLater: 1013,
  /** The token or the pairing code is missing, wrong or withdrawn. */
  Refused: 4401,
  TooSlow: 4408,
} as const;
