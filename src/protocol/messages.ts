// The WebSocket protocol as clients see it.
import type { JsonObject } from '../base/json/values.js';
import type { Limits } from './limits.js';
import type { InputRequest, LineLevel } from './questions.js';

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

/** Marks the id of another's call, for a client that could take it for one of its own. */
export const OTHERS_ID_PREFIX = 'other:';

export function withoutOthersPrefix(executionId: string): string {
  return executionId.startsWith(OTHERS_ID_PREFIX) ? executionId.slice(OTHERS_ID_PREFIX.length) : executionId;
}

/** Follows a pairing code, wherever one is printed. */
export const HOW_TO_PAIR =
  'Type it into SillyTavern under Extensions > MCP Hub. It works once, within 10 minutes.';

export type Role = 'guest' | 'member';

export interface Progress {
  readonly message?: string | undefined;
  readonly progress?: number | undefined;
  readonly total?: number | undefined;
}

/** Where in a story a call is made. */
export interface StoryContext {
  readonly chatId?: string | undefined;
  /** The file name of the speaker's card. */
  readonly characterId?: string | undefined;
  readonly characterName?: string | undefined;
  readonly userName?: string | undefined;
}

/** A call's success. All but the result reaches its caller alone. */
export interface Completion {
  result: unknown;
  /** A stateful tool's state after the call. */
  state?: JsonObject;
  /** One line for the reader. */
  display?: string;
  /** Text to keep in the prompt. An empty one clears it. */
  pin?: string;
}

export interface CallRecord {
  readonly executionId: string;
  readonly name: string;
  readonly status: 'running' | 'success' | 'failed';
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  readonly durationMs: number;
  /** The start of the arguments' JSON text. */
  readonly argsPreview: string;
  readonly resultPreview?: string | undefined;
  readonly error?: { readonly code: string | number; readonly message: string } | undefined;
}

export type ServerState =
  'idle' | 'starting' | 'ready' | 'retrying' | 'needs-sign-in' | 'failed' | 'disabled';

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
  /** What the server wants a model to know about its tools. */
  readonly instructions?: string | undefined;
  /** Ignored config keys, skipped tools, names lost to another source. */
  readonly warnings: readonly string[];
}

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type Engine = 'uws' | 'node';

export interface WireError {
  code: string | number;
  message: string;
}

export interface ToolInfo {
  name: string;
  schema: Record<string, unknown>;
  description: string;
  /** `provider`, `module` or `server:NAME`. */
  source: string;
  revision: string;
  /** An MCP server's tool has this: its name as the server lists it. */
  title?: string;
  /** Its MCP server says that it changes nothing. */
  readOnly?: true;
  /** Each call must bring its state. */
  stateful?: true;
}

export interface HubStatus {
  version: string;
  engine: Engine;
  uptimeMs: number;
  host: string;
  port: number;
  logLevel: LogLevel;
  /** For each setting that cannot be changed here, the flag or variable that fixes it. */
  locked: { port?: string; logLevel?: string };
  clients: number;
  tools: number;
  callsInFlight: number;
  /** Since the hub started. A refused call has no broadcast of its own; `list_calls` has it. */
  callsRefused: number;
  /** The pairing codes that were used since the hub started. */
  pairings: number;
}

export interface ExecutionStatus extends Progress {
  executionId: string;
  status: 'running' | 'success' | 'failed';
  message: string;
  code?: string;
}

/** The `data` of each message that the hub sends. */
export interface HubMessages {
  welcome: { version: string; role: Role; limits: Limits; token?: string };
  tool_registered: ToolInfo;
  tool_unregistered: { name: string };
  tools: { tools: ToolInfo[] };
  broadcasts_skipped: { count: number };
  subscribed: { events: BroadcastType[] };
  execute_tool: {
    executionId: string;
    name: string;
    args: unknown;
    context?: StoryContext;
    state?: JsonObject;
  };
  cancel_execution: { executionId: string };
  tool_execution_started: { executionId: string; name: string; args: unknown };
  tool_execution_status: ExecutionStatus;
  tool_execution_completed: { executionId: string } & Completion;
  tool_execution_failed: { executionId: string; error: WireError };
  tool_execution_log: { executionId: string; level: LineLevel; logger?: string; data: unknown };
  input_request: { executionId: string; inputId: string } & InputRequest;
  input_response: { executionId: string; inputId: string; result?: JsonObject; error?: WireError };
  input_cancelled: { executionId: string; inputId: string };
  prompts: { prompts: JsonObject[] };
  prompt: { name: string; description?: string; messages: JsonObject[] };
  resources: { resources: JsonObject[]; resourceTemplates: JsonObject[] };
  resource: { uri: string; contents: JsonObject[] };
  status: HubStatus;
  status_changed: HubStatus;
  pairing_code: { code: string };
  calls: { calls: CallRecord[] };
  servers: { servers: ServerStatus[] };
  servers_changed: { servers: ServerStatus[] };
  server_proposed: { proposalId: string; names: string[]; notes: string[] };
}

type Exchange<Data, Reply extends keyof HubMessages> = { data: Data; reply: Reply };
type Nothing = Record<string, never>;

/** Each request that has exactly one reply: its `data`, and the reply's type. */
export interface Exchanges {
  register_tool: Exchange<
    { name: string; schema: unknown; description?: string; timeoutMs?: number; stateful?: boolean },
    'tool_registered'
  >;
  unregister_tool: Exchange<{ name: string }, 'tool_unregistered'>;
  list_tools: Exchange<Nothing, 'tools'>;
  subscribe: Exchange<{ events: readonly BroadcastType[] }, 'subscribed'>;
  list_resources: Exchange<Nothing, 'resources'>;
  /** `server` names whose it is, for a resource that a result links to. */
  read_resource: Exchange<{ uri: string; server?: string }, 'resource'>;
  list_prompts: Exchange<Nothing, 'prompts'>;
  get_prompt: Exchange<{ name: string; args?: Record<string, string> }, 'prompt'>;
  get_status: Exchange<Nothing, 'status'>;
  list_calls: Exchange<Nothing, 'calls'>;
  change_settings: Exchange<{ port?: number; logLevel?: LogLevel }, 'status'>;
  create_pairing_code: Exchange<Nothing, 'pairing_code'>;
  list_servers: Exchange<Nothing, 'servers'>;
  enable_server: Exchange<{ name: string }, 'servers'>;
  disable_server: Exchange<{ name: string }, 'servers'>;
  restart_server: Exchange<{ name: string }, 'servers'>;
  /** Starts an idle server ahead of a call that looks likely. */
  warm_server: Exchange<{ name: string }, 'servers'>;
  remove_server: Exchange<{ name: string }, 'servers'>;
  /** `config` is the text that the user pasted, in any dialect that `server import` reads. */
  propose_server: Exchange<{ config: string }, 'server_proposed'>;
  confirm_server: Exchange<{ proposalId: string; code: string }, 'servers'>;
}

export type ReplyTo<Type extends keyof Exchanges> = HubMessages[Exchanges[Type]['reply']];
