import { hash } from 'node:crypto';
import type { RawJson } from '../../base/json/raw-json.js';
import type { Failure } from '../../protocol/errors.js';
import type { Role } from '../../protocol/messages.js';
import type { Call, RunningCall } from './call.js';

export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  readonly schema: RawJson;
  readonly timeoutMs?: number | undefined;
  /** Set for an MCP server's tool: its name there, without the hub's prefix or changes. */
  readonly listedName?: string;
  /** Set for an MCP server's tool: the other fields of its listing, such as `title` and `outputSchema`. */
  readonly mcpFields?: Readonly<Record<string, unknown>>;
}

/** Whatever owns tools and runs them: a provider's connection, a module file, an MCP server. */
export interface ToolSource {
  readonly kind: Role | 'module' | 'server';
  /** As clients see it: `provider`, `module` or `server:NAME`. */
  readonly label: string;
  /** Goes into each tool's revision: the role, the module's file, or the server's command or URL. */
  readonly origin: string;
  /** Among sources of one kind, the lowest wins a contested name. */
  readonly order?: number;

  /** A reason not to take the call, asked before it is announced. */
  refusal?(args: RawJson): Failure | undefined;
  /** Runs the call, and reports through `hub.progress` and `hub.complete` or `hub.fail`. */
  start(call: RunningCall): void;
  /** If the call still waits for its source to come up: why, for the message of its timeout. */
  whyNotStarted?(call: Call): string | undefined;
  /** The hub has ended the call; nobody waits for its answer. */
  abandon(call: RunningCall): void;
  /** Another source has won this tool's name. It comes back if the winner leaves, unless withdrawn. */
  outranked?(tool: Tool, winner: Tool): void;
}

export class Tool {
  readonly name: string;
  /** Whether guests may see and call it. */
  readonly isOpen: boolean;
  private cachedRevision: string | undefined;

  constructor(
    readonly source: ToolSource,
    readonly definition: ToolDefinition,
  ) {
    this.name = definition.name;
    this.isOpen = source.kind === 'guest' || source.kind === 'module';
  }

  get size(): number {
    return this.definition.schema.size + this.definition.description.length;
  }

  get revision(): string {
    if (this.cachedRevision !== undefined) return this.cachedRevision;
    const { name, definition, source } = this;
    const identity = JSON.stringify([name, definition.description, source.kind, source.origin]);
    return (this.cachedRevision = hash('sha256', identity + definition.schema.text()).slice(0, 32));
  }

  isVisibleTo(role: Role): boolean {
    return this.isOpen || role === 'member';
  }
}

/** Why a provider or module may not use this name, if it may not. */
export function toolNameProblem(name: string): Failure | undefined {
  if (!/^[A-Za-z0-9_.-]{1,128}$/.test(name)) {
    const message =
      'A tool name must be 1 to 128 of the characters A-Z, a-z, 0-9, "_", "." and "-". Rename the tool.';
    return { code: 'INVALID_NAME', message };
  }
  if (name.includes('__')) {
    const message = `Names with "__" are kept for the tools of MCP servers. Rename "${name}", for example with one "_".`;
    return { code: 'INVALID_NAME', message };
  }
  return undefined;
}
