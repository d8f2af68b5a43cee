import { Emitter } from '../../base/emitter.js';
import type { Failure } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import type { Role } from '../../protocol/messages.js';
import { Tool, type ToolSource } from './tool.js';
import { type ToolDefinition } from './definition.js';

/** The holder of one name changed. At least one side is set. */
export interface ToolChange {
  readonly before: Tool | undefined;
  readonly after: Tool | undefined;
}

const PRECEDENCE: readonly ToolSource['kind'][] = ['module', 'server', 'member', 'guest'];

/** Negative when the first source wins a contested name. */
function compareSources(first: ToolSource, second: ToolSource): number {
  const byKind = PRECEDENCE.indexOf(first.kind) - PRECEDENCE.indexOf(second.kind);
  return byKind || (first.order ?? 0) - (second.order ?? 0);
}

function isUnchanged(before: Tool, after: Tool): boolean {
  const extras = ({ definition }: Tool): string =>
    JSON.stringify([definition.timeoutMs, definition.mcpFields]);
  return before.revision === after.revision && extras(before) === extras(after);
}

/** Tools by name. Several sources may claim a name; the best holds it, whichever came first. */
export class Registry {
  readonly changed: Emitter<ToolChange> = new Emitter();
  /** For each name its claims, the holder first. */
  private readonly claims = new Map<string, Tool[]>();
  private readonly bySource = new Map<ToolSource, Map<string, Tool>>();
  private readonly lists = new Map<Role, readonly Tool[]>();
  private totalBytes = 0;

  constructor(private readonly limits: Limits) {}

  get size(): number {
    return this.claims.size;
  }

  get(name: string): Tool | undefined {
    return this.claims.get(name)?.[0];
  }

  /** The same array until a tool changes. */
  list(role: Role): readonly Tool[] {
    const list =
      this.lists.get(role) ??
      Array.from(this.claims.values(), (claims) => claims[0]!).filter((tool) => tool.isVisibleTo(role));
    this.lists.set(role, list);
    return list;
  }

  hasAnyOf(source: ToolSource): boolean {
    return this.bySource.has(source);
  }

  /** Adds or changes a source's claim. Offering an unchanged tool again announces nothing. */
  offer(source: ToolSource, definition: ToolDefinition): Failure | undefined {
    const tool = new Tool(source, definition);
    const own = this.bySource.get(source) ?? new Map<string, Tool>();
    const previous = own.get(tool.name);
    if (previous && isUnchanged(previous, tool)) return undefined;
    const growth = tool.size - (previous?.size ?? 0);
    const refusal = this.refusal(tool, growth);
    if (refusal) return refusal;

    this.totalBytes += growth;
    this.bySource.set(source, own.set(tool.name, tool));
    const claims = this.claims.get(tool.name) ?? [];
    const before = claims[0];
    const next = previous ? claims.map((claim) => (claim === previous ? tool : claim)) : [...claims, tool];
    const after = this.rank(tool.name, next)!;
    if (after !== tool) source.outranked?.(tool, after);
    else if (before && before !== previous) before.source.outranked?.(before, tool);
    return undefined;
  }

  /** Makes `definitions` all that the source offers. Returns the refused ones by name. */
  offerOnly(source: ToolSource, definitions: readonly ToolDefinition[]): Map<string, Failure> {
    const kept = new Set(definitions.map(({ name }) => name));
    for (const name of this.bySource.get(source)?.keys() ?? [])
      if (!kept.has(name)) this.withdraw(source, name);
    const refused = new Map<string, Failure>();
    for (const definition of definitions) {
      const refusal = this.offer(source, definition);
      if (refusal) refused.set(definition.name, refusal);
    }
    return refused;
  }

  withdraw(source: ToolSource, name: string): boolean {
    const own = this.bySource.get(source);
    const tool = own?.get(name);
    if (!own || !tool) return false;
    own.delete(name);
    if (own.size === 0) this.bySource.delete(source);
    this.totalBytes -= tool.size;
    const others = this.claims.get(name)!.filter((claim) => claim !== tool);
    this.rank(name, others);
    return true;
  }

  withdrawAll(source: ToolSource): void {
    this.offerOnly(source, []);
  }

  /** Settles contested names again, after the `order` of some source has changed. */
  reorder(): void {
    for (const [name, claims] of this.claims) {
      const before = claims[0]!;
      const after = claims.length > 1 ? this.rank(name, claims)! : before;
      if (after !== before) before.source.outranked?.(before, after);
    }
  }

  private rank(name: string, claims: readonly Tool[]): Tool | undefined {
    const before = this.get(name);
    const ranked = claims.toSorted((first, second) => compareSources(first.source, second.source));
    const after = ranked[0];
    if (after) this.claims.set(name, ranked);
    else this.claims.delete(name);
    if (after === before) return after;
    this.lists.clear();
    this.changed.emit({ before, after });
    return after;
  }

  private refusal(tool: Tool, growth: number): Failure | undefined {
    const { maxSchemaBytes, maxTools, maxTotalToolBytes } = this.limits;
    if (tool.definition.schema.size > maxSchemaBytes) {
      const message = `The schema of "${tool.name}" is over ${maxSchemaBytes} bytes. Shorten it, or raise limits.maxSchemaBytes.`;
      return { code: 'INVALID_SCHEMA', message };
    }
    if (!this.claims.has(tool.name) && this.size >= maxTools) {
      const message = `The hub already has ${maxTools} tools. Remove some, or raise limits.maxTools.`;
      return { code: 'OVERLOADED', message };
    }
    if (this.totalBytes + growth > maxTotalToolBytes) {
      const message = `Tool definitions would pass ${maxTotalToolBytes} bytes in all. Remove some tools, or raise limits.maxTotalToolBytes.`;
      return { code: 'OVERLOADED', message };
    }
    return undefined;
  }
}
