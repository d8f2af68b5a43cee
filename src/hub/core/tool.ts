import { hash } from 'node:crypto';
import type { Role } from '../../protocol/messages.js';
import type { CalledTool, CallRunner } from './call.js';
import type { ToolDefinition } from './definition.js';

/** Whatever owns tools and runs them: a provider's connection, a module file, an MCP server. */
export interface ToolSource extends CallRunner {
  readonly kind: Role | 'module' | 'server';
  /** Goes into each tool's revision: the role, the module's file, or the server's command or URL. */
  readonly origin: string;
  /** Among sources of one kind, the lowest wins a contested name. */
  readonly order?: number;

  /** Another source has won this tool's name. It comes back if the winner leaves, unless withdrawn. */
  outranked?(tool: Tool, winner: Tool): void;
}

export class Tool implements CalledTool {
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
    const mark = definition.stateful ? 'stateful' : '';
    return (this.cachedRevision = hash('sha256', mark + identity + definition.schema.text()).slice(0, 32));
  }

  isVisibleTo(role: Role): boolean {
    return this.isOpen || role === 'member';
  }
}
