import type { Emitter } from '../../base/emitter.js';
import type { ServerStatus } from '../../protocol/messages.js';

/** What the doors may ask of the MCP servers behind the hub. */
export interface ServerDirectory {
  readonly changed: Emitter;
  /** In config order. */
  list(): ServerStatus[];
  /** Throws `SERVER_NOT_FOUND`. */
  restart(name: string): void;
}
