import { setTimeout as delay } from 'node:timers/promises';
import { Emitter, type Unsubscribe } from '../../../../base/emitter.js';
import { RawJson } from '../../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { serverNotFound } from '../../../../home/servers/entry.js';
import { HubError } from '../../../../protocol/errors.js';
import type { Limits } from '../../../../protocol/limits.js';
import type { Requester, ResourcesAndPrompts } from '../../../core/servers.js';
import type { Logger } from '../../../log/log.js';
import type { Server } from '../server.js';
import { publicName } from '../tool-listing.js';
import { ITEM_KEYS, ServerResources, type ListName } from './server-resources.js';
import { Claim, claimTo, isUri } from './uri-match.js';

const LAST_LISTS_MS = 500;
const NO_COMPLETIONS = RawJson.of({ completion: { values: [] } });

function promptName({ server }: ServerResources, prompt: JsonObject): string {
  return publicName(server.spec?.prefix ?? '', prompt.name as string);
}

function malformedUri(): HubError {
  const message = 'This is not a URI such as "file:///notes.txt". List the resources to see which exist.';
  return new HubError('INVALID_URI', message);
}

function noSuchResource(): HubError {
  return new HubError(
    'RESOURCE_NOT_FOUND',
    'No server has this resource. List the resources to see which exist.',
  );
}

/** Resources keep their URIs and prompts are named like tools. Where two servers clash, the first in the config wins. */
export class AllServersResources implements ResourcesAndPrompts {
  readonly listChanged: Emitter<'resources' | 'prompts'> = new Emitter();
  private sources: ServerResources[] = [];
  private readonly byServer = new WeakMap<Server, ServerResources>();

  constructor(
    private readonly limits: Limits,
    private readonly logger: Logger,
  ) {}

  arrange(servers: readonly Server[]): void {
    this.sources = servers.map((server) => this.byServer.get(server) ?? this.addSource(server));
  }

  /** Gives servers that have only just started a moment to list, so that the next hub need not run them for it. */
  whenListsRemembered(): Promise<unknown> {
    const fetched = Promise.all(this.sources.map(({ prefetched }) => prefetched));
    return Promise.race([fetched, delay(LAST_LISTS_MS, 0, { ref: false })]);
  }

  listResources(): Promise<JsonObject[]> {
    return this.merge('resources');
  }

  listResourceTemplates(): Promise<JsonObject[]> {
    return this.merge('resourceTemplates');
  }

  listPrompts(): Promise<JsonObject[]> {
    return this.merge('prompts');
  }

  async readResource(uri: string, requester: Requester, server?: string): Promise<RawJson> {
    let firstError: unknown;
    const holders = server === undefined ? await this.holdersOf(uri, requester.signal) : [this.named(server)];
    for (const source of holders) {
      try {
        return await source.request({ method: 'resources/read', params: { uri } }, requester);
      } catch (error) {
        if (error instanceof HubError && error.code === 'CANCELLED') throw error;
        firstError ??= error;
      }
    }
    throw firstError ?? noSuchResource();
  }

  async watchResource(uri: string, onUpdate: () => void): Promise<Unsubscribe> {
    const [source] = await this.holdersOf(uri, undefined);
    if (!source) throw noSuchResource();
    return source.watch(uri, onUpdate);
  }

  async getPrompt(wanted: string, args: RawJson | undefined, requester: Requester): Promise<RawJson> {
    if (args && !args.isObject)
      throw new HubError('INVALID_ARGUMENTS', "A prompt's arguments are an object of texts. Correct them.");
    const { source, name } = await this.findPrompt(wanted, requester.signal);
    return source.request({ method: 'prompts/get', params: { name }, args }, requester);
  }

  async complete(params: JsonObject, requester: Requester): Promise<RawJson> {
    const { signal } = requester;
    let ref = isObject(params.ref) ? params.ref : {};
    let source: ServerResources | undefined;
    if (ref.type === 'ref/prompt') {
      const found = await this.findPrompt(ref.name, signal);
      source = found.source;
      ref = { ...ref, name: found.name };
    } else {
      [source] = await this.holdersOf(typeof ref.uri === 'string' ? ref.uri : '', signal);
    }
    if (!source?.server.lists?.capabilities.includes('completions')) return NO_COMPLETIONS;
    return source.request({ method: 'completion/complete', params: { ...params, ref } }, requester);
  }

  private named(name: string): ServerResources {
    const names = this.sources.map(({ server }) => server.name);
    if (!names.includes(name)) throw serverNotFound(name, names);
    return this.sources[names.indexOf(name)]!;
  }

  private addSource(server: Server): ServerResources {
    const source = new ServerResources(server, this.limits, this.logger);
    source.listChanged.listen((kind) => this.listChanged.emit(kind));
    this.byServer.set(server, source);
    return source;
  }

  private async merge(name: ListName): Promise<JsonObject[]> {
    const lists = this.sources.map(async (source) => {
      const items = await source.list(name);
      return name === 'prompts' ? items.map((item) => ({ ...item, name: promptName(source, item) })) : items;
    });
    const merged = new Map<unknown, JsonObject>();
    for (const item of (await Promise.all(lists)).flat() as JsonObject[]) {
      if (!merged.has(item[ITEM_KEYS[name]])) merged.set(item[ITEM_KEYS[name]], item);
    }
    return [...merged.values()];
  }

  /** Looks in the known lists, then in fresh ones, and then again as each starting server comes up. */
  private async search<Found>(
    look: (lists: 'known' | 'list') => Promise<Found | undefined>,
    signal: AbortSignal | undefined,
  ): Promise<Found | undefined> {
    const starting = new Map<ServerResources, Promise<unknown>>();
    const awaited = this.sources.filter(({ server }) => server.state === 'starting');
    let found = (await look('known')) ?? (await look('list'));
    for (const source of found ? [] : awaited) {
      starting.set(
        source,
        source.waitWhileIn(['starting'], signal).then(() => starting.delete(source)),
      );
    }
    while (!found && starting.size > 0) {
      await Promise.race(starting.values());
      found = await look('known');
    }
    return found;
  }

  /** The servers to ask for a URI, in order. A tool's result may link to a resource that no list has. */
  private async holdersOf(uri: string, signal: AbortSignal | undefined): Promise<ServerResources[]> {
    if (!isUri(uri)) throw malformedUri();
    let strongest: ServerResources[] = [];
    let isListed = false;
    const isClaimed = await this.search(async (lists) => {
      const sources = this.sources.filter((source) => source.hasResources);
      const claims = await Promise.all(
        sources.map(async (source) =>
          claimTo(
            uri,
            ...(await Promise.all([source[lists]('resources'), source[lists]('resourceTemplates')])),
          ),
        ),
      );
      const best = Math.max(...claims);
      strongest = sources.filter((_, index) => claims[index] === best);
      isListed = best === Claim.listed;
      if (isListed) strongest.length = 1;
      return best >= Claim.template || undefined;
    }, signal);
    const linkers = isListed ? [] : this.sources.filter(({ server }) => server.tools.links.has(uri));
    if (!isClaimed && linkers.length === 0 && !URL.canParse(uri)) throw malformedUri();
    return [...new Set(isClaimed ? [...strongest, ...linkers] : [...linkers, ...strongest])];
  }

  private async findPrompt(
    wanted: unknown,
    signal: AbortSignal | undefined,
  ): Promise<{ source: ServerResources; name: unknown }> {
    const found = await this.search(async (lists) => {
      const matches = this.sources.map(async (source) => {
        const prompt = (await source[lists]('prompts')).find((item) => promptName(source, item) === wanted);
        return prompt && { source, name: prompt.name };
      });
      return (await Promise.all(matches)).find(Boolean);
    }, signal);
    if (found) return found;
    throw new HubError('PROMPT_NOT_FOUND', 'No server has this prompt. List the prompts to see which exist.');
  }
}
