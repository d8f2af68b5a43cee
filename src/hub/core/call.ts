import type { RawJson } from '../../base/json/raw-json.js';
import type { Failure } from '../../protocol/errors.js';
import type { Progress, Role, StoryContext } from '../../protocol/messages.js';
import type { Conversation, Respondent } from './conversation.js';
import type { ToolDefinition } from './definition.js';

export interface CallRequest {
  readonly executionId: string;
  readonly name: string;
  readonly args: RawJson;
  readonly timeoutMs?: number | undefined;
  readonly revision?: string | undefined;
  /** The caller's own label for the call, which its door repeats in the reply. */
  readonly requestId?: string | number | undefined;
  /** These two are for a module or provider, and for nobody else. */
  readonly context?: StoryContext | undefined;
  readonly state?: RawJson | undefined;
  /** Undefined if the caller takes neither questions nor log lines. */
  readonly respondent?: Respondent | undefined;
}

/** What a module or provider answers beside its result. It is for the caller, and for nobody else. */
export interface Effects {
  readonly state?: RawJson | undefined;
  readonly display?: string | undefined;
  readonly pin?: string | undefined;
}

export type Outcome =
  | { readonly failure: undefined; readonly result: RawJson; readonly effects?: Effects }
  /** `result` is an MCP server's own `isError` result, for callers that can take it whole. */
  | { readonly failure: Failure; readonly result?: RawJson | undefined };

/** One client of a door: a WebSocket connection, an MCP session. */
export interface Caller {
  readonly role: Role;
  /** Who is behind it, if one client has several of these. */
  readonly client?: object | undefined;
  /** Kept by the hub. Starts at 0. */
  callsInFlight: number;
  /** Kept by the hub: the newest of this caller's calls, which links to the others. */
  newestCall?: Call | undefined;
  progressed(call: RunningCall, progress: Progress): void;
  /** Called exactly once for each call, and before `hub.call` returns if the call is refused at once. */
  ended(call: Call, outcome: Outcome): void;
}

/** Hears of every call, after its caller. A call that was refused has `ended` but no `started`. */
export interface CallObserver {
  started?(call: RunningCall): void;
  progressed?(call: RunningCall, progress: Progress): void;
  ended(call: Call, outcome: Outcome): void;
  /** A source, caller or observer has thrown while it handled this call. */
  faulted?(call: Call, error: unknown): void;
}

/** The side of a tool's source that runs calls. */
export interface CallRunner {
  /** As clients see it: `provider`, `module` or `server:NAME`. */
  readonly label: string;
  /** A reason not to take the call, asked before it is announced. */
  refusal?(args: RawJson): Failure | undefined;
  /** Runs the call, and reports through `hub.progress` and `hub.complete` or `hub.fail`. */
  start(call: RunningCall): void;
  /** If the call still waits for its source to come up: why, for the message of its timeout. */
  whyNotStarted?(call: Call): string | undefined;
  /** The hub has ended the call; nobody waits for its answer. */
  abandon(call: RunningCall): void;
}

/** What a call keeps of its tool. */
export interface CalledTool {
  readonly name: string;
  readonly definition: ToolDefinition;
  readonly source: CallRunner;
  readonly isOpen: boolean;
}

/** All that the hub knows of one call. Only the core writes to it. */
export class Call {
  readonly executionId: string;
  readonly name: string;
  readonly args: RawJson;
  /** Set once the call is accepted. */
  tool: CalledTool | undefined = undefined;
  /** Set once the call has ended. */
  durationMs: number | undefined = undefined;
  timer: unknown = undefined;
  /** Made when it is first needed. */
  conversation: Conversation | undefined = undefined;
  /** Its caller's other pending calls. A list costs less for each call than a set would. */
  older: Call | undefined = undefined;
  newer: Call | undefined = undefined;

  constructor(
    readonly caller: Caller,
    readonly request: CallRequest,
    /** On the hub's monotonic clock. */
    readonly startedAt: number,
  ) {
    this.executionId = request.executionId;
    this.name = request.name;
    this.args = request.args;
  }

  /** What it holds in memory while it runs. */
  get size(): number {
    return this.args.size + (this.request.state?.size ?? 0);
  }

  get hasEnded(): boolean {
    return this.durationMs !== undefined;
  }

  accept(tool: CalledTool): RunningCall {
    this.tool = tool;
    return this as RunningCall;
  }

  wasAccepted(): this is RunningCall {
    return this.tool !== undefined;
  }
}

export type RunningCall = Call & { readonly tool: CalledTool };
