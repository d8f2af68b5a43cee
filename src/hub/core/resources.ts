import type { Emitter, Unsubscribe } from '../../base/emitter.js';
import type { JsonObject } from '../../base/json/values.js';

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
