import { setTimeout as delay } from 'node:timers/promises';
import type { RawJson } from '../../../../base/json/raw-json.js';
import type { Requester } from '../../../core/servers.js';
import { Deadline } from '../../../../base/deadline.js';
import { Emitter, type Unsubscribe } from '../../../../base/emitter.js';
import type { JsonObject } from '../../../../base/json/values.js';
import { HubError } from '../../../../protocol/errors.js';
import type { Limits } from '../../../../protocol/limits.js';
import type { ServerState } from '../../../../protocol/messages.js';
import type { Logger } from '../../../log/log.js';
import { errorText } from '../answers.js';
import { RequestErrand, type ServerRequest } from '../driver/errand.js';
import { isSameList, Relisting } from '../relisting.js';
import type { Server } from '../server.js';
import type { ServerSession } from '../session.js';

/** The member that identifies an item of each list. */
export const ITEM_KEYS = { resources: 'uri', resourceTemplates: 'uriTemplate', prompts: 'name' } as const;
export type ListName = keyof typeof ITEM_KEYS;

/** The lists that each kind of notice is about. */
const LISTS_OF = { resources: ['resources', 'resourceTemplates'], prompts: ['prompts'] } as const;
const KINDS = ['resources', 'prompts'] as const;
type Kind = (typeof KINDS)[number];

const kindOf = (name: ListName): Kind => (name === 'prompts' ? name : 'resources');

/** How long one slow server may hold up a list. After that its last one is used. */
const LIST_PATIENCE_MS = 5000;

interface Watch {
  readonly listeners: Set<() => void>;
  subscribed: Promise<Unsubscribe | undefined>;
}

/** One server's resources and prompts. Its last lists and its watches outlast a restart. */
export class ServerResources {
  readonly listChanged: Emitter<Kind> = new Emitter();
  /** Resolves when the lists that an idle server will need have been fetched. */
  prefetched: Promise<unknown> = Promise.resolve();
  private readonly current = new Set<ListName>();
  private readonly watches = new Map<string, Watch>();
  /** Clients list again when they are told, so passing on every notice could go round in a circle. */
  private readonly relisting = {
    resources: new Relisting(() => this.announce('resources')),
    prompts: new Relisting(() => this.announce('prompts')),
  };
  private session: ServerSession | undefined;
  private offered: Kind[] = [];

  constructor(
    readonly server: Server,
    private readonly limits: Limits,
    private readonly logger: Logger,
  ) {
    server.changed.listen(() => this.followServer());
    server.listChanged.listen((kind) => {
      this.markStale(kind);
      this.relisting[kind].request();
    });
    server.resourceUpdated.listen((uri) =>
      this.watches.get(uri)?.listeners.forEach((listener) => listener()),
    );
  }

  get hasResources(): boolean {
    return this.offered.includes('resources');
  }

  /** Asks a running server, since not every one announces its changes. Starts an idle one only if it must. */
  async list(name: ListName): Promise<JsonObject[]> {
    const { server } = this;
    if (!this.offered.includes(kindOf(name))) return [];
    const ask = async (): Promise<void> => {
      if (server.state === 'idle' && !server.lists?.[name])
        await server.idleTimer.holdDuring(() => this.whenAwake());
      await this.fetch(name);
    };
    await Promise.race([ask(), delay(LIST_PATIENCE_MS, 0, { ref: false })]);
    return server.lists?.[name] ?? [];
  }

  /** The last list, unless it is known to be out of date. */
  async known(name: ListName): Promise<JsonObject[]> {
    return this.current.has(name) ? (this.server.lists?.[name] ?? []) : this.list(name);
  }

  /** Resolves once the server is in none of these states, or has had its time to leave them. */
  waitWhileIn(
    states: readonly ServerState[],
    signal?: AbortSignal,
    patienceMs: number = this.timeoutMs,
  ): Promise<void> {
    if (!states.includes(this.server.state) || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        deadline.clear();
        stopListening();
        signal?.removeEventListener('abort', done);
        resolve();
      };
      const deadline = new Deadline(done, patienceMs);
      const stopListening = this.server.changed.listen(() => states.includes(this.server.state) || done());
      signal?.addEventListener('abort', done);
    });
  }

  request(request: ServerRequest, requester: Requester): Promise<RawJson> {
    return this.server.idleTimer.holdDuring(() => this.send(request, requester));
  }

  private async send(request: ServerRequest, requester: Requester): Promise<RawJson> {
    const { server } = this;
    const { signal } = requester;
    await this.whenAwake(signal);
    await this.waitWhileIn(['starting', 'retrying'], signal);
    if (signal.aborted) throw new HubError('CANCELLED', 'The request was cancelled.');
    const { driver } = server;
    if (!driver) throw new HubError('PROVIDER_GONE', server.unavailable);
    const patience = { serverName: server.name, silentMs: this.timeoutMs, totalMs: this.limits.maxCallMs };
    const errand = new RequestErrand(request, requester, patience);
    driver.start(errand);
    return errand.result.finally(() => driver.abandon(errand));
  }

  /** The server sees one subscription to a URI, however many watch it. */
  async watch(uri: string, onUpdate: () => void): Promise<Unsubscribe> {
    const { idleTimer } = this.server;
    idleTimer.hold();
    await this.whenAwake();
    const watch = this.watches.get(uri) ?? { listeners: new Set(), subscribed: this.subscribe(uri) };
    const listener = (): void => onUpdate();
    this.watches.set(uri, watch);
    watch.listeners.add(listener);
    await watch.subscribed;
    return () => {
      if (!watch.listeners.delete(listener)) return;
      idleTimer.release();
      if (watch.listeners.size > 0) return;
      this.watches.delete(uri);
      void watch.subscribed.then((unsubscribe) => this.watches.has(uri) || unsubscribe?.());
    };
  }

  private get timeoutMs(): number {
    return this.server.spec?.timeoutMs ?? this.limits.callTimeoutMs;
  }

  /** Starts an idle server. That has its own time limit, and does not count against a request's. */
  private async whenAwake(signal?: AbortSignal): Promise<void> {
    this.server.wake();
    if (this.server.isWaking) await this.waitWhileIn(['starting'], signal, this.limits.serverStartTimeoutMs);
  }

  private async subscribe(uri: string): Promise<Unsubscribe | undefined> {
    return this.session?.subscribe(uri, this.timeoutMs).catch(() => this.warn('could not watch a resource.'));
  }

  private async fetch(name: ListName): Promise<void> {
    const { session, server } = this;
    if (!session) return;
    try {
      const listed = await session.list(name, this.timeoutMs);
      if (session !== server.session) return;
      const key = ITEM_KEYS[name];
      const items = listed
        .filter((item) => typeof item[key] === 'string')
        .map((item) => (typeof item.name === 'string' ? item : { ...item, name: item[key] }));
      this.current.add(name);
      if (isSameList(items, server.lists?.[name])) return;
      this.relisting[kindOf(name)].sawChange();
      server.updateLists({ [name]: items });
    } catch (error) {
      if (session === server.session) this.warn(`could not list its ${name}: ${errorText(error)}`);
    }
  }

  /** A server that may be idle later is asked now, whether or not a client wants the lists. */
  private async prefetch(kind: Kind): Promise<void> {
    const { spec } = this.server;
    const mayBeIdle = spec?.start === 'on-demand' || spec?.idleMs !== undefined;
    if (mayBeIdle) await Promise.all(LISTS_OF[kind].map((name) => this.fetch(name)));
  }

  private announce(kind: Kind): Promise<void> {
    this.listChanged.emit(kind);
    return this.prefetch(kind);
  }

  private warn(what: string): undefined {
    const { name, secrets } = this.server;
    this.logger.warn({ server: name }, `The server "${name}" ${secrets.quote(what)}`);
  }

  private followServer(): void {
    const { session, lists, idleTimer } = this.server;
    const before = this.offered;
    const hasStarted = session !== undefined && session !== this.session;
    this.session = session;
    this.offered = KINDS.filter((kind) => lists?.capabilities.includes(kind));
    if (hasStarted) {
      for (const [uri, watch] of this.watches) watch.subscribed = this.subscribe(uri);
      this.prefetched = idleTimer.holdDuring(() =>
        Promise.all(this.offered.map((kind) => this.prefetch(kind))),
      );
    } else if (before.join() === this.offered.join()) {
      return;
    }
    for (const kind of new Set([...before, ...this.offered])) {
      this.markStale(kind);
      this.listChanged.emit(kind);
    }
  }

  private markStale(kind: Kind): void {
    for (const name of LISTS_OF[kind]) this.current.delete(name);
  }
}
