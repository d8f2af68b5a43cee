import type { Unsubscribe } from '../../../base/emitter.js';
import type { JsonObject } from '../../../base/json/values.js';
import { encodeNotification, listChangedMethod, type List } from '../../../mcp/rpc.js';
import { HubError } from '../../../protocol/errors.js';
import type { ResourcesAndPrompts } from '../../core/servers.js';
import type { Reply } from './reply.js';

export const MAX_WATCHED_RESOURCES = 1000;
const MAX_URI_LENGTH = 8192;

/** One client's interest in changes: a session, or a `subscriptions/listen` request. */
export class Subscriber {
  private stream: Reply | undefined;
  /** What happened while the client had no stream open. Each notice is kept once. */
  private readonly missed = new Set<string>();
  private readonly watches = new Map<string, Promise<Unsubscribe>>();
  private isClosed = false;

  /** `meta` goes into each notice. */
  constructor(
    private readonly resourcesAndPrompts: ResourcesAndPrompts,
    private readonly lists: readonly List[],
    private readonly meta?: JsonObject,
  ) {}

  /** A newer stream replaces an older one, whose connection may be dead without the hub knowing. */
  attach(stream: Reply): void {
    this.stream?.cancel();
    this.stream = stream;
    for (const notice of this.missed) stream.notify(notice);
    this.missed.clear();
  }

  listChanged(list: List): void {
    if (this.lists.includes(list)) this.send(listChangedMethod(list), {});
  }

  async watch(uri: string): Promise<void> {
    if (this.isClosed) return;
    const watching = this.watches.get(uri) ?? this.startWatching(uri);
    try {
      await watching;
    } catch (error) {
      if (this.watches.get(uri) === watching) this.watches.delete(uri);
      throw error;
    }
  }

  unwatch(uri: string): void {
    this.watches.get(uri)?.then(
      (stop) => stop(),
      () => {},
    );
    this.watches.delete(uri);
  }

  close(): void {
    this.isClosed = true;
    for (const uri of this.watches.keys()) this.unwatch(uri);
  }

  private startWatching(uri: string): Promise<Unsubscribe> {
    if (uri.length > MAX_URI_LENGTH) {
      throw new HubError('INVALID_URI', `The URI is over ${MAX_URI_LENGTH} characters. Use a shorter one.`);
    }
    if (this.watches.size >= MAX_WATCHED_RESOURCES) {
      const message = `This client watches ${MAX_WATCHED_RESOURCES} resources. Unsubscribe from some first.`;
      throw new HubError('OVERLOADED', message);
    }
    const watching = this.resourcesAndPrompts.watchResource(uri, () =>
      this.send('notifications/resources/updated', { uri }),
    );
    this.watches.set(uri, watching);
    return watching;
  }

  private send(method: string, params: JsonObject): void {
    const notice = encodeNotification(method, { ...params, _meta: this.meta });
    if (this.stream?.hasEnded === false) this.stream.notify(notice);
    else this.missed.add(notice);
  }
}
