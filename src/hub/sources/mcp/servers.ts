import { Emitter } from '../../../base/emitter.js';
import { messageOf } from '../../../base/errors.js';
import { serverNotFound, type ServerEntry } from '../../../home/servers/entry.js';
import type { ServerStatus } from '../../../protocol/messages.js';
import type { Call } from '../../core/call.js';
import type { ServerDirectory } from '../../core/servers.js';
import type { ServerContext } from './attempt.js';
import { migrateSignIns } from './oauth/migrate.js';
import { RememberedLists } from './remembered-lists.js';
import { AllServersResources } from './resources/all-servers.js';
import { ServerTools } from './server-tools.js';
import { Server } from './server.js';

function serverToolsOf({ tool }: Call): ServerTools | undefined {
  return tool?.source instanceof ServerTools ? tool.source : undefined;
}

/** All configured MCP servers, as a source of tools, resources and prompts. */
export class McpServers implements ServerDirectory {
  readonly changed: Emitter = new Emitter();
  readonly resourcesAndPrompts: AllServersResources;
  private readonly context: ServerContext;
  /** In config order. */
  private configured: Server[] = [];
  /** Also the removed ones that are still closing, so that a name that comes back waits for its old child. */
  private readonly byName = new Map<string, Server>();
  /** Servers that have gained or lost a name since the last report. */
  private readonly contested = new Set<string>();
  private isStopped = false;
  private stopped: Promise<unknown> | undefined;

  constructor(context: ServerContext, { remembersLists = true }: { remembersLists?: boolean } = {}) {
    const remembered = remembersLists ? new RememberedLists(context.home, context.logger) : undefined;
    this.context = { ...context, remembered };
    context.hub.observe({
      started: (call) => serverToolsOf(call)?.idleTimer.hold(),
      ended(call, { result }) {
        const tools = serverToolsOf(call);
        tools?.idleTimer.release();
        if (result) tools?.links.noteIn(result);
      },
    });
    this.resourcesAndPrompts = new AllServersResources(context.hub.limits, context.logger);
    context.hub.tools.changed.listen(({ before, after }) => {
      if (!before || !after || before.source === after.source) return;
      if (this.contested.size === 0) queueMicrotask(() => this.reportContested());
      this.contested.add(before.source.label).add(after.source.label);
    });
  }

  list(): ServerStatus[] {
    return this.configured.map((server) => server.status());
  }

  /** Starts, stops and restarts whatever differs from `entries`. Waits for none of it. */
  apply(entries: readonly ServerEntry[]): void {
    if (this.isStopped) return;
    this.takeOverOldSignIns();
    const before = this.configured;
    const after = entries.map(({ name }) => this.byName.get(name) ?? this.create(name));
    this.configured = after;
    for (const server of before) if (!after.includes(server)) void this.remove(server);
    this.context.remembered?.keepOnly(entries.map(({ name }) => name));
    after.forEach((server, index) => (server.tools.order = index));
    this.context.hub.tools.reorder();
    this.resourcesAndPrompts.arrange(after);
    after.forEach((server, index) => server.configure(entries[index]!));
    if (after.some((server, index) => server !== before[index])) this.changed.emit();
  }

  restart(name: string): void {
    this.find(name).restart();
  }

  warm(name: string): void {
    this.find(name).wake();
  }

  /** Resolves when every child has gone. */
  stop(): Promise<unknown> {
    this.isStopped = true;
    this.configured = [];
    const stopAll = (): Promise<unknown> =>
      Promise.all(Array.from(this.byName.values(), (server) => server.stop('The hub is shutting down.')));
    return (this.stopped ??= this.resourcesAndPrompts.whenListsRemembered().then(stopAll));
  }

  private find(name: string): Server {
    const server = this.configured.find((candidate) => candidate.name === name);
    if (server) return server;
    throw serverNotFound(
      name,
      this.configured.map((other) => other.name),
    );
  }

  private takeOverOldSignIns(): void {
    try {
      migrateSignIns(this.context.home);
    } catch (error) {
      this.context.logger.warn(`Sign-ins from an earlier version are not in use yet. ${messageOf(error)}`);
    }
  }

  private create(name: string): Server {
    const server = new Server(name, this.context);
    server.changed.listen(() => this.isStopped || this.changed.emit());
    this.byName.set(name, server);
    return server;
  }

  private async remove(server: Server): Promise<void> {
    await server.stop('It has been removed from config.json.');
    if (!this.configured.includes(server)) this.byName.delete(server.name);
  }

  private reportContested(): void {
    for (const server of this.configured) if (this.contested.has(server.tools.label)) server.report();
    this.contested.clear();
  }
}
