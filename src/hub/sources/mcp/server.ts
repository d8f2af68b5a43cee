import { isDeepStrictEqual } from 'node:util';
import { Emitter } from '../../../base/emitter.js';
import { shellWord } from '../../../base/platform/shell-word.js';
import { clip } from '../../../base/text/clip.js';
import { expectedTransport, type ServerEntry, type ServerSpec } from '../../../home/servers/entry.js';
import { planLaunch } from '../../../home/servers/launch.js';
import type { ServerState, ServerStatus } from '../../../protocol/messages.js';
import { Attempt, type ServerContext } from './attempt.js';
import { Backoff } from './backoff.js';
import type { Driver } from './driver/driver.js';
import { IdleTimer } from './idle-timer.js';
import type { Link, Outage } from './link.js';
import type { ServerLists } from './remembered-lists.js';
import { Secrets } from './secrets.js';
import { ServerTools } from './server-tools.js';
import type { ServerSession } from './session.js';

const MAX_WARNINGS = 50;
const MAX_INSTRUCTIONS_LENGTH = 8000;
const CAPABILITIES = ['resources', 'prompts', 'completions'] as const;

function specOf(entry: ServerEntry | undefined): ServerSpec | undefined {
  return entry && !entry.disabled && 'connection' in entry.setup ? entry.setup : undefined;
}

/** A new key in `env` or `headers` leaves the server the same one; a new command or URL does not. */
function originOf({ connection }: ServerSpec): string {
  return connection.transport === 'stdio'
    ? JSON.stringify([connection.command, connection.args])
    : connection.url;
}

/** Runs one configured server when it is needed, with at most one process or connection at a time. */
export class Server {
  readonly changed: Emitter = new Emitter();
  readonly listChanged: Emitter<'resources' | 'prompts'> = new Emitter();
  readonly resourceUpdated: Emitter<string> = new Emitter();
  readonly tools: ServerTools;
  readonly idleTimer: IdleTimer = new IdleTimer(() => this.rest());
  state: ServerState = 'disabled';
  /** They outlast the server's process, and are undefined only while it has nothing to offer. */
  lists: ServerLists | undefined;
  secrets: Secrets = new Secrets([]);
  private entry: ServerEntry | undefined;
  private cause: string | undefined;
  private attempt: Attempt | undefined;
  /** Resolves when nothing is left of earlier attempts. */
  private earlierClosed: Promise<unknown> | undefined;
  private readonly backoff: Backoff;
  /** It was idle, and its start has not yet succeeded or failed. */
  isWaking = false;
  private logged = new Set<string>();

  constructor(
    readonly name: string,
    private readonly context: ServerContext,
  ) {
    this.backoff = new Backoff(context.hub.limits, () => this.begin());
    this.tools = new ServerTools(
      name,
      context.hub,
      {
        wanted: () => {
          this.wake();
          return this.isWaking;
        },
        whyUnavailable: () => this.unavailable,
      },
      this.idleTimer,
    );
  }

  /** Undefined unless the server is meant to run. */
  get spec(): ServerSpec | undefined {
    return specOf(this.entry);
  }

  /** Undefined unless the server is ready. */
  get session(): ServerSession | undefined {
    return this.attempt?.session;
  }

  get driver(): Driver | undefined {
    return this.session && this.attempt!.link!.driver;
  }

  /** Why it cannot take a request now. */
  get unavailable(): string {
    return `The server "${this.name}" is not available. ${this.cause ?? 'It is still starting. Try again shortly.'}`;
  }

  status(): ServerStatus {
    const transport = this.attempt?.link?.transport ?? (this.entry && expectedTransport(this.entry));
    return {
      name: this.name,
      state: this.state,
      transport,
      cause: this.state === 'starting' ? this.attempt?.link?.startProgress?.() : this.cause,
      nextTryAt: this.backoff.nextTryAt,
      toolCount: this.tools.count,
      instructions: this.lists?.instructions,
      warnings: this.warnings(),
    };
  }

  /** Restarts only if the way to reach the server has changed. Any change starts an idle one, so that faults show. */
  configure(entry: ServerEntry): void {
    if (isDeepStrictEqual(entry, this.entry)) return;
    const before = this.spec;
    this.entry = entry;
    const { spec } = this;
    this.secrets = new Secrets(spec?.secrets ?? []);
    if (spec && !before && this.offerRemembered(spec)) return;
    if (!spec || !isDeepStrictEqual(spec.connection, before?.connection)) return this.restart();
    if (!isDeepStrictEqual(spec, before)) this.wake();
    if (this.session) this.updateLists({});
    if (this.session) this.idleTimer.set(spec.idleMs);
    if (this.state === 'starting') this.tools.expect(spec.prefix);
    this.tools.reoffer(spec);
    this.report();
    if (spec.prefix !== before?.prefix) this.listChanged.emit('prompts');
  }

  restart(): void {
    const { spec, entry } = this;
    this.backoff.reset();
    this.isWaking = false;
    this.context.remembered?.forget(this.name);
    if (!spec) {
      const problem = entry && !entry.disabled && 'problem' in entry.setup ? entry.setup.problem : undefined;
      return this.halt(problem === undefined ? 'disabled' : 'failed', problem ?? this.switchedOff());
    }
    const reason = `The server "${this.name}" was restarted. Call again.`;
    this.tools.routeTo(undefined);
    this.closeAttempt(reason);
    if (this.tools.origin !== originOf(spec)) this.tools.withdraw(reason);
    this.tools.origin = originOf(spec);
    this.tools.expect(spec.prefix);
    this.begin();
    this.enter('starting', undefined);
  }

  /** The server is needed, or soon will be. */
  wake(): void {
    this.idleTimer.restart();
    if (this.backoff.hurry()) this.changed.emit();
    if (this.state !== 'idle') return;
    this.isWaking = true;
    this.tools.expect(this.spec!.prefix);
    this.enter('starting', undefined);
    this.begin();
  }

  updateLists(change: Partial<ServerLists>): void {
    const spec = this.spec!;
    this.lists = { ...this.lists!, ...change };
    if (spec.start === 'on-demand') this.context.remembered?.remember(this.name, spec, this.lists);
  }

  /** Resolves when its processes are gone. It can be configured again. */
  async stop(cause: string): Promise<void> {
    this.entry = undefined;
    this.backoff.reset();
    this.halt('disabled', cause);
    await this.earlierClosed;
  }

  /** False if the server has to start now. */
  private offerRemembered(spec: ServerSpec): boolean {
    const { remembered, home } = this.context;
    const { connection } = spec;
    const lists = spec.start === 'on-demand' ? remembered?.recall(this.name, spec) : undefined;
    if (!lists || (connection.transport === 'stdio' && 'problem' in planLaunch(connection, home)))
      return false;
    this.lists = lists;
    this.tools.origin = originOf(spec);
    this.tools.routeTo(undefined);
    this.tools.offer(lists.tools, spec);
    this.enter('idle', undefined);
    return true;
  }

  private rest(): void {
    this.tools.routeTo(undefined);
    this.closeAttempt(`The server "${this.name}" was stopped because it was unused. Call again.`);
    this.backoff.reset();
    const fields = { server: this.name, state: 'idle' };
    this.context.logger.info(fields, `The server "${this.name}" is unused, and stops until it is needed.`);
    this.enter('idle', undefined);
  }

  private switchedOff(): string {
    return `It is switched off. To use it, run: mcp-hub server enable ${shellWord(this.name)}`;
  }

  private halt(state: 'disabled' | 'failed', cause: string): void {
    this.cause = cause;
    this.lists = undefined;
    this.tools.routeTo(this.unavailable);
    this.closeAttempt(this.unavailable);
    this.tools.withdraw(this.unavailable);
    if (state === 'failed') this.context.logger.error({ server: this.name, state }, this.unavailable);
    this.enter(state, cause);
  }

  private begin(): void {
    const attempt = new Attempt(this.name, this.spec!, this.context, {
      ready: (link) => this.ready(link),
      lost: (outage) => this.lost(outage),
      toolsChanged: () => this.offerTools(),
      listChanged: (kind) => kind !== 'tools' && this.listChanged.emit(kind),
      resourceUpdated: (uri) => this.resourceUpdated.emit(uri),
    });
    this.attempt = attempt;
    // A first start does not wait, so that the child boots while the hub does.
    void (this.earlierClosed ? this.earlierClosed.then(() => attempt.run()) : attempt.run());
  }

  private closeAttempt(reason: string): void {
    const { attempt } = this;
    this.attempt = undefined;
    this.idleTimer.set(undefined);
    if (attempt) this.earlierClosed = Promise.all([this.earlierClosed, attempt.close(reason)]).then(() => {});
  }

  private ready(link: Link): void {
    this.backoff.succeeded();
    const { tools, session } = this.attempt!;
    const capabilities = CAPABILITIES.filter((name) => session!.capabilities[name]);
    if (!this.isWaking) this.lists = undefined;
    const instructions = clip(this.secrets.hide(session!.instructions), MAX_INSTRUCTIONS_LENGTH) || undefined;
    this.updateLists({ capabilities, instructions, tools });
    this.tools.offer(tools, this.spec!);
    this.tools.routeTo(link);
    this.idleTimer.set(this.spec!.idleMs);
    const fields = { server: this.name, state: 'ready', tools: this.tools.count };
    this.context.logger.info(fields, `The server "${this.name}" is ready.`);
    this.enter('ready', undefined);
  }

  private lost({ state, message, forLog }: Outage): void {
    // A server that stays down would otherwise fill the log.
    const level = message === this.cause ? 'debug' : 'warn';
    this.context.logger[level](
      { server: this.name, state },
      `The server "${this.name}" is not available. ${forLog}`,
    );
    this.cause = message;
    // The next hub is to try it at once too, and show the fault.
    if (!this.session) this.context.remembered?.forget(this.name);
    this.tools.routeTo(state === 'retrying' ? undefined : this.unavailable);
    this.closeAttempt(this.unavailable);
    if (state === 'retrying') this.backoff.failed();
    this.enter(state, message);
  }

  private offerTools(): void {
    this.updateLists({ tools: this.attempt!.tools });
    this.tools.offer(this.attempt!.tools, this.spec!);
    this.report();
  }

  private enter(state: ServerState, cause: string | undefined): void {
    this.state = state;
    this.cause = cause;
    this.isWaking &&= state === 'starting';
    if (state !== 'starting') this.tools.stopExpecting();
    this.report();
  }

  private warnings(): string[] {
    const found = [...(this.attempt?.warnings ?? []), ...this.tools.warnings];
    const shown = found.slice(0, MAX_WARNINGS).map((warning) => this.secrets.quote(warning));
    if (found.length > MAX_WARNINGS) shown.push(`There are ${found.length - MAX_WARNINGS} more warnings.`);
    return [...(this.entry?.warnings ?? []), ...shown];
  }

  /** Logs new warnings, and announces the status. */
  report(): void {
    const warnings = new Set(this.warnings());
    for (const warning of warnings)
      if (!this.logged.has(warning)) this.context.logger.warn({ server: this.name }, warning);
    this.logged = warnings;
    this.changed.emit();
  }
}
