import type { Emitter, Unsubscribe } from '../../base/emitter.js';
import type { RawJson } from '../../base/json/raw-json.js';
import type { JsonObject } from '../../base/json/values.js';
import type { ServerStatus } from '../../protocol/messages.js';
import type { Respondent } from './conversation.js';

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

/** Who wants a prompt, a resource or a completion. */
export interface Requester {
  /** The same for all requests and calls of one client. */
  readonly client: object;
  readonly signal: AbortSignal;
  readonly respondent?: Respondent | undefined;
}

/** The resources and prompts of all servers as one collection. Methods reject with a `HubError`. */
export interface ResourcesAndPrompts {
  readonly listChanged: Emitter<'resources' | 'prompts'>;
  listResources(): Promise<JsonObject[]>;
  listResourceTemplates(): Promise<JsonObject[]>;
  listPrompts(): Promise<JsonObject[]>;
  /** With `server`, no other is asked. */
  readResource(uri: string, requester: Requester, server?: string): Promise<RawJson>;
  watchResource(uri: string, onUpdate: () => void): Promise<Unsubscribe>;
  /** `name` is the one that `listPrompts` gave. */
  getPrompt(name: string, args: RawJson | undefined, requester: Requester): Promise<RawJson>;
  /** `params` are those of MCP's `completion/complete`. */
  complete(params: JsonObject, requester: Requester): Promise<RawJson>;
}
