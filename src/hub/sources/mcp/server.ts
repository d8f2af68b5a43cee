import { isDeepStrictEqual } from 'node:util';
import { Emitter } from '../../../base/emitter.js';
import { shellWord } from '../../../base/platform/shell-word.js';
import { expectedTransport, type ServerEntry, type ServerSpec } from '../../../home/servers/entry.js';
import type { ServerState, ServerStatus } from '../../../protocol/messages.js';
import { Attempt, type ServerContext } from './attempt.js';
import { Backoff } from './backoff.js';
import type { Link, Outage } from './link.js';
import { Secrets } from './secrets.js';
import { ServerTools } from './server-tools.js';
import type { ServerSession } from './session.js';

const MAX_WARNINGS = 50;

function specOf(entry: ServerEntry | undefined): ServerSpec | undefined {
  return entry && !entry.disabled && 'connection' in entry.setup ? entry.setup : undefined;
}

/** A new key in `env` or `headers` leaves the server the same one; a new command or URL does not. */
function originOf({ connection }: ServerSpec): string {
  return connection.transport === 'stdio'
    ? JSON.stringify([connection.command, connection.args])
    : connection.url;
}

/** Keeps one configured server running, with at most one process or connection at a time. */
export class Server {
  readonly changed: Emitter = new Emitter();
  readonly listChanged: Emitter<'resources' | 'prompts'> = new Emitter();
  readonly resourceUpdated: Emitter<string> = new Emitter();
  readonly tools: ServerTools;
  state: ServerState = 'disabled';
  secrets: Secrets = new Secrets([]);
  private entry: ServerEntry | undefined;
  private cause: string | undefined;
  private attempt: Attempt | undefined;
  /** Resolves when nothing is left of earlier attempts. */
  private earlierClosed: Promise<unknown> | undefined;
  private readonly backoff: Backoff;
  private logged = new Set<string>();

  constructor(
    readonly name: string,
    private readonly context: ServerContext,
  ) {
    this.backoff = new Backoff(context.hub.limits, () => this.begin());
    this.tools = new ServerTools(name, context.hub, {
      wanted: () => {
        if (this.backoff.hurry()) this.changed.emit();
      },
      whyUnavailable: () => this.unavailable,
    });
  }

  /** Undefined unless the server is meant to run. */
  get spec(): ServerSpec | undefined {
    return specOf(this.entry);
  }

  /** Undefined unless the server is ready. */
  get session(): ServerSession | undefined {
    return this.attempt?.session;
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
      warnings: this.warnings(),
    };
  }

  /** Restarts only if the way to reach the server has changed. */
  configure(entry: ServerEntry): void {
    if (isDeepStrictEqual(entry, this.entry)) return;
    const before = this.spec;
    this.entry = entry;
    const { spec } = this;
    this.secrets = new Secrets(spec?.secrets ?? []);
    if (!spec || !isDeepStrictEqual(spec.connection, before?.connection)) return this.restart();
    if (this.state === 'starting') this.tools.expect(spec.prefix);
    this.tools.reoffer(spec);
    this.report();
    if (spec.prefix !== before?.prefix) this.listChanged.emit('prompts');
  }

  restart(): void {
    const { spec, entry } = this;
    this.backoff.reset();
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

  /** Resolves when its processes are gone. It can be configured again. */
  async stop(cause: string): Promise<void> {
    this.entry = undefined;
    this.backoff.reset();
    this.halt('disabled', cause);
    await this.earlierClosed;
  }

  private switchedOff(): string {
    return `It is switched off. To use it, run: mcp-hub server enable ${shellWord(this.name)}`;
  }

  private halt(state: 'disabled' | 'failed', cause: string): void {
    this.cause = cause;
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
      resend: (call) => this.tools.start(call),
    });
    this.attempt = attempt;
    // A first start does not wait, so that the child boots while the hub does.
    void (this.earlierClosed ? this.earlierClosed.then(() => attempt.run()) : attempt.run());
  }

  private closeAttempt(reason: string): void {
    const { attempt } = this;
    this.attempt = undefined;
    if (attempt) this.earlierClosed = Promise.all([this.earlierClosed, attempt.close(reason)]).then(() => {});
  }

  private ready(link: Link): void {
    this.backoff.succeeded();
    this.tools.offer(this.attempt!.tools, this.spec!);
    this.tools.routeTo(link);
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
    this.tools.routeTo(state === 'retrying' ? undefined : this.unavailable);
    this.closeAttempt(this.unavailable);
    if (state === 'retrying') this.backoff.failed();
    this.enter(state, message);
  }

  private offerTools(): void {
    this.tools.offer(this.attempt!.tools, this.spec!);
    this.report();
  }

  private enter(state: ServerState, cause: string | undefined): void {
    this.state = state;
    this.cause = cause;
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
