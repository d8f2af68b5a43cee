import { Deadline } from '../../../base/deadline.js';
import { messageOf } from '../../../base/errors.js';
import type { JsonObject } from '../../../base/json/values.js';
import type { Home } from '../../../home/home.js';
import type { ServerSpec } from '../../../home/servers/entry.js';
import { MAX_TIMER_MS } from '../../../protocol/limits.js';
import type { Hub } from '../../core/hub.js';
import type { Logger } from '../../log/log.js';
import { errorText } from './answers.js';
import { Outage, type Link, type LinkOwner } from './link.js';
import { isSameList, Relisting } from './relisting.js';
import type { RememberedLists } from './remembered-lists.js';
import { Secrets } from './secrets.js';
import type { ListKind, ServerSession, SessionEvents } from './session.js';
import { StdioLink } from './stdio/stdio-link.js';

export interface ServerContext {
  readonly hub: Hub;
  readonly home: Home;
  readonly logger: Logger;
  /** Lets this hub recognise itself when it is configured as its own server. */
  readonly instanceId: string;
  /** Absent while a command tries a server, which then always starts. */
  readonly remembered?: RememberedLists | undefined;
}

export interface AttemptEvents extends SessionEvents {
  ready(link: Link): void;
  toolsChanged(): void;
  lost(outage: Outage): void;
}

/** One try at running a server, from its start until it is lost or closed. After that it reports nothing. */
export class Attempt implements LinkOwner {
  readonly hub: Hub;
  readonly instanceId: string;
  readonly secrets: Secrets;
  link: Link | undefined;
  /** Set once the server is ready. */
  session: ServerSession | undefined;
  tools: readonly JsonObject[] = [];
  warnings: readonly string[] = [];
  private isClosed = false;
  private areToolsStale = false;
  private readonly relisting = new Relisting(() => this.relist());
  private startTimer: Deadline | undefined;

  constructor(
    readonly name: string,
    private readonly spec: ServerSpec,
    private readonly context: ServerContext,
    private readonly events: AttemptEvents,
  ) {
    this.hub = context.hub;
    this.instanceId = context.instanceId;
    this.secrets = new Secrets(spec.secrets);
  }

  async run(): Promise<void> {
    if (this.isClosed) return;
    this.startTimer = new Deadline(() => this.lost(this.tooSlow()), this.hub.limits.serverStartTimeoutMs);
    try {
      const link = await this.openLink();
      const session = await link.connect();
      link.driver.connected(session);
      await this.listTools(session, MAX_TIMER_MS);
      if (this.isClosed) return;
      this.startTimer?.clear();
      this.session = session;
      this.events.ready(link);
      if (this.areToolsStale) this.relisting.request();
    } catch (error) {
      if (this.isClosed) return;
      if (error instanceof Outage) return this.lost(error);
      const detail = this.secrets.quote(messageOf(error));
      const cannotOpen = new Outage(
        'failed',
        `It cannot be started (${detail}). Check its entry in config.json.`,
      );
      this.lost(this.link?.diagnose(error) ?? cannotOpen);
    }
  }

  async close(reason: string): Promise<void> {
    this.isClosed = true;
    this.startTimer?.clear();
    await this.link?.close(reason);
  }

  lost(outage: Outage): void {
    if (!this.isClosed) this.events.lost(outage);
  }

  listChanged(kind: ListKind): void {
    if (this.isClosed) return;
    if (kind !== 'tools') return this.events.listChanged(kind);
    this.areToolsStale = true;
    if (this.session) this.relisting.request();
  }

  resourceUpdated(uri: string): void {
    if (!this.isClosed) this.events.resourceUpdated(uri);
  }

  private async openLink(): Promise<Link> {
    const { connection } = this.spec;
    if (connection.transport === 'stdio')
      return (this.link = new StdioLink(connection, this, this.context.home));
    const { HttpLink } = await import('./http/http-link.js');
    if (this.isClosed) throw new Error('The server has been stopped.');
    return (this.link = new HttpLink(connection, this, this.context.home));
  }

  private async listTools(session: ServerSession, timeoutMs: number): Promise<void> {
    this.areToolsStale = false;
    const { tools, warnings } = await session.listTools(timeoutMs);
    this.tools = tools;
    this.warnings = warnings;
  }

  private async relist(): Promise<void> {
    if (this.isClosed) return;
    const before = [this.tools, this.warnings];
    try {
      await this.listTools(this.session!, this.hub.limits.callTimeoutMs);
    } catch (error) {
      this.warnings = [`Its tools may be out of date: listing them failed (${errorText(error)}).`];
      this.relisting.request();
    }
    if (!isSameList(before[0], this.tools)) this.relisting.sawChange();
    if (!this.isClosed && !isSameList(before, [this.tools, this.warnings])) this.events.toolsChanged();
  }

  private tooSlow(): Outage {
    const cause = `It did not answer within ${this.hub.limits.serverStartTimeoutMs / 1000} s. Check that its entry describes an MCP server, or raise limits.serverStartTimeoutMs.`;
    return new Outage('retrying', [cause, this.link?.startProgress?.()].filter(Boolean).join(' '));
  }
}
