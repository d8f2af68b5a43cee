import { setTimeout as delay } from 'node:timers/promises';
import { Emitter, type Unsubscribe } from '../../../../base/emitter.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { INVALID_PARAMS, RESOURCE_NOT_FOUND } from '../../../../mcp/rpc.js';
import { HubError, type ErrorCode } from '../../../../protocol/errors.js';
import type { Limits } from '../../../../protocol/limits.js';
import type { Logger } from '../../../log/log.js';
import { errorText } from '../answers.js';
import { isSameList, Relisting } from '../relisting.js';
import type { Server } from '../server.js';
import type { ServerSession } from '../session.js';

/** The member that identifies an item of each list. */
export const ITEM_KEYS = { resources: 'uri', resourceTemplates: 'uriTemplate', prompts: 'name' } as const;
export type ListName = keyof typeof ITEM_KEYS;

/** How long one slow server may hold up a list. After that its last one is used. */
const LIST_PATIENCE_MS = 5000;

interface Watch {
  readonly listeners: Set<() => void>;
  subscribed: Promise<Unsubscribe | undefined>;
}

/** One server's resources and prompts. Its last lists and its watches outlast a restart. */
export class ServerResources {
  readonly listChanged: Emitter<'resources' | 'prompts'> = new Emitter();
  private lists: Partial<Record<ListName, JsonObject[]>> = {};
  private readonly current = new Set<ListName>();
  private readonly watches = new Map<string, Watch>();
  /** Clients list again when they are told, so passing on every notice could go round in a circle. */
  private readonly relisting = {
    resources: new Relisting(async () => this.listChanged.emit('resources')),
    prompts: new Relisting(async () => this.listChanged.emit('prompts')),
  };
  private session: ServerSession | undefined;
  private offered: ('resources' | 'prompts')[] = [];

  constructor(
    readonly server: Server,
    private readonly limits: Limits,
    private readonly logger: Logger,
  ) {
    server.changed.listen(() => this.followSession());
    server.listChanged.listen((kind) => this.markStale(kind));
    server.resourceUpdated.listen((uri) =>
      this.watches.get(uri)?.listeners.forEach((listener) => listener()),
    );
  }

  get hasResources(): boolean {
    return this.offered.includes('resources');
  }

  /** Asks the server, since not every one announces its changes. */
  async list(name: ListName): Promise<JsonObject[]> {
    const { session } = this;
    if (session) await Promise.race([this.fetch(session, name), delay(LIST_PATIENCE_MS, 0, { ref: false })]);
    return this.lists[name] ?? [];
  }

  /** The last list, unless it is known to be out of date. */
  async known(name: ListName): Promise<JsonObject[]> {
    return this.current.has(name) ? (this.lists[name] ?? []) : this.list(name);
  }

  /** Resolves once the server is in none of these states, or has had a call's time to leave them. */
  waitWhileIn(states: readonly string[], signal?: AbortSignal): Promise<void> {
    if (!states.includes(this.server.state) || signal?.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const done = (): void => {
        clearTimeout(timer);
        stopListening();
        signal?.removeEventListener('abort', done);
        resolve();
      };
      const timer = setTimeout(done, this.timeoutMs);
      const stopListening = this.server.changed.listen(() => states.includes(this.server.state) || done());
      signal?.addEventListener('abort', done);
    });
  }

  /** `whenRefused` is the code for a server's "invalid parameters". */
  async request(
    method: string,
    params: JsonObject,
    whenRefused: ErrorCode,
    signal: AbortSignal | undefined,
  ): Promise<JsonObject> {
    const { server } = this;
    await this.waitWhileIn(['starting', 'retrying'], signal);
    const { session } = server;
    if (!session) throw new HubError('PROVIDER_GONE', server.unavailable);
    // The caller's `_meta` belongs to its own hop.
    const { _meta: _, ...own } = params;
    try {
      return await session.request(method, own, { signal, timeout: this.timeoutMs });
    } catch (error) {
      if (signal?.aborted) throw new HubError('CANCELLED', 'The request was cancelled.');
      if (session !== server.session) throw new HubError('PROVIDER_GONE', server.unavailable);
      const code = isObject(error) ? error.code : undefined;
      const message = `The server "${server.name}" could not answer: ${server.secrets.quote(errorText(error))}`;
      if (code === INVALID_PARAMS || code === RESOURCE_NOT_FOUND) throw new HubError(whenRefused, message);
      throw new HubError(code === 'REQUEST_TIMEOUT' ? 'TIMEOUT' : 'SERVER_ERROR', message);
    }
  }

  /** The server sees one subscription to a URI, however many watch it. */
  async watch(uri: string, onUpdate: () => void): Promise<Unsubscribe> {
    const watch = this.watches.get(uri) ?? { listeners: new Set(), subscribed: this.subscribe(uri) };
    const listener = (): void => onUpdate();
    this.watches.set(uri, watch);
    watch.listeners.add(listener);
    await watch.subscribed;
    return () => {
      if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return;
      this.watches.delete(uri);
      void watch.subscribed.then((unsubscribe) => this.watches.has(uri) || unsubscribe?.());
    };
  }

  private get timeoutMs(): number {
    return this.server.spec?.timeoutMs ?? this.limits.callTimeoutMs;
  }

  private async subscribe(uri: string): Promise<Unsubscribe | undefined> {
    return this.session?.subscribe(uri, this.timeoutMs).catch(() => this.warn('could not watch a resource.'));
  }

  private async fetch(session: ServerSession, name: ListName): Promise<void> {
    try {
      const items = await session.list(name, this.timeoutMs);
      if (session !== this.session) return;
      const key = ITEM_KEYS[name];
      const before = this.lists[name];
      this.lists[name] = items
        .filter((item) => typeof item[key] === 'string')
        .map((item) => (typeof item.name === 'string' ? item : { ...item, name: item[key] }));
      if (!isSameList(before, this.lists[name]))
        this.relisting[name === 'prompts' ? name : 'resources'].sawChange();
      this.current.add(name);
    } catch (error) {
      if (session === this.session) this.warn(`could not list its ${name}: ${errorText(error)}`);
    }
  }

  private warn(what: string): undefined {
    const { name, secrets } = this.server;
    this.logger.warn({ server: name }, `The server "${name}" ${secrets.quote(what)}`);
  }

  private followSession(): void {
    const { session, spec } = this.server;
    if (session === this.session && spec) return;
    this.session = session;
    if (!session && spec) return;
    const before = this.offered;
    this.offered = (['resources', 'prompts'] as const).filter((kind) => session?.capabilities[kind]);
    this.lists = {};
    for (const [uri, watch] of this.watches) watch.subscribed = this.subscribe(uri);
    for (const kind of new Set([...before, ...this.offered])) this.markStale(kind);
  }

  private markStale(kind: 'resources' | 'prompts'): void {
    this.current.delete(kind);
    if (kind === 'resources') this.current.delete('resourceTemplates');
    this.relisting[kind].request();
  }
}
