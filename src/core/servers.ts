// What the doors may ask of the MCP servers behind the hub, other than calling their tools.
import type { Signal, Unsubscribe } from './signal.js';

export type ServerState = 'starting' | 'ready' | 'retrying' | 'needs-sign-in' | 'failed' | 'disabled';

/** Safe to show to any member: it holds no configured secret. */
export interface ServerStatus {
  readonly name: string;
  readonly state: ServerState;
  readonly transport?: 'stdio' | 'http' | 'sse' | undefined;
  /** Why it is not ready, and what to do. */
  readonly cause?: string | undefined;
  /** While retrying: when, in milliseconds since 1970. */
  readonly nextTryAt?: number | undefined;
  readonly toolCount: number;
  /** Ignored config keys, skipped tools, names lost to another source. */
  readonly warnings: readonly string[];
}

export interface ServerDirectory {
  readonly changed: Signal;
  /** In config order. */
  list(): ServerStatus[];
  /** Throws `SERVER_NOT_FOUND`. */
  restart(name: string): void;
}

/** An object in the shape that MCP gives it. */
export type McpObject = Readonly<Record<string, unknown>>;

/** The resources and prompts of all servers as one collection. Methods reject with a `HubError`. */
export interface Library {
  readonly listChanged: Signal<'resources' | 'prompts'>;
  listResources(): Promise<McpObject[]>;
  listResourceTemplates(): Promise<McpObject[]>;
  listPrompts(): Promise<McpObject[]>;
  readResource(uri: string, signal?: AbortSignal): Promise<McpObject>;
  watchResource(uri: string, onUpdate: () => void): Promise<Unsubscribe>;
  /** `params` are those of MCP's `prompts/get`, with the name that `listPrompts` gave. */
  getPrompt(params: McpObject, signal?: AbortSignal): Promise<McpObject>;
  /** `params` are those of MCP's `completion/complete`. */
  complete(params: McpObject, signal?: AbortSignal): Promise<McpObject>;
}
