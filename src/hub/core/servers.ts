import type { Emitter, Unsubscribe } from '../../base/emitter.js';
import type { JsonObject } from '../../base/json/values.js';
import type { ServerStatus } from '../../protocol/messages.js';

/** What the doors may ask of the MCP servers behind the hub. */
export interface ServerDirectory {
  readonly changed: Emitter;
  /** In config order. */
  list(): ServerStatus[];
  /** Throws `SERVER_NOT_FOUND`. */
  restart(name: string): void;
  /** Starts it if it is idle. Throws `SERVER_NOT_FOUND`. */
  warm(name: string): void;
}

/** The resources and prompts of all servers as one collection. Methods reject with a `HubError`. */
export interface ResourcesAndPrompts {
  readonly listChanged: Emitter<'resources' | 'prompts'>;
  listResources(): Promise<JsonObject[]>;
  listResourceTemplates(): Promise<JsonObject[]>;
  listPrompts(): Promise<JsonObject[]>;
  readResource(uri: string, signal?: AbortSignal): Promise<JsonObject>;
  watchResource(uri: string, onUpdate: () => void): Promise<Unsubscribe>;
  /** `params` are those of MCP's `prompts/get`, with the name that `listPrompts` gave. */
  getPrompt(params: JsonObject, signal?: AbortSignal): Promise<JsonObject>;
  /** `params` are those of MCP's `completion/complete`. */
  complete(params: JsonObject, signal?: AbortSignal): Promise<JsonObject>;
}
