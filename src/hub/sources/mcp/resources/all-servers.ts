import { Emitter, type Unsubscribe } from '../../../../base/emitter.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { HubError } from '../../../../protocol/errors.js';
import type { Limits } from '../../../../protocol/limits.js';
import type { ResourcesAndPrompts } from '../../../core/resources.js';
import type { Logger } from '../../../log/log.js';
import type { Server } from '../server.js';
import { publicName } from '../tool-listing.js';
import { ITEM_KEYS, Shelf, type ListName } from './shelf.js';
import { Claim, claimTo, isUri } from './uri-match.js';

const NO_COMPLETIONS = { completion: { values: [] } };

function promptName({ server }: Shelf, prompt: JsonObject): string {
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
  private shelves: Shelf[] = [];
  private readonly byServer = new WeakMap<Server, Shelf>();

  constructor(
    private readonly limits: Limits,
    private readonly logger: Logger,
  ) {}

  arrange(servers: readonly Server[]): void {
    this.shelves = servers.map((server) => this.byServer.get(server) ?? this.addShelf(server));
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

  async readResource(uri: string, signal?: AbortSignal): Promise<JsonObject> {
    let firstError: unknown;
    for (const shelf of await this.holdersOf(uri, signal)) {
      try {
        return await shelf.request('resources/read', { uri }, 'RESOURCE_NOT_FOUND', signal);
      } catch (error) {
        firstError ??= error;
      }
    }
    throw firstError ?? noSuchResource();
  }

  async watchResource(uri: string, onUpdate: () => void): Promise<Unsubscribe> {
    const [shelf] = await this.holdersOf(uri, undefined);
    if (!shelf) throw noSuchResource();
    return shelf.watch(uri, onUpdate);
  }

  async getPrompt(params: JsonObject, signal?: AbortSignal): Promise<JsonObject> {
    const { shelf, name } = await this.findPrompt(params.name, signal);
    return shelf.request('prompts/get', { ...params, name }, 'INVALID_ARGUMENTS', signal);
  }

  async complete(params: JsonObject, signal?: AbortSignal): Promise<JsonObject> {
    let ref = isObject(params.ref) ? params.ref : {};
    let shelf: Shelf | undefined;
    if (ref.type === 'ref/prompt') {
      const found = await this.findPrompt(ref.name, signal);
      shelf = found.shelf;
      ref = { ...ref, name: found.name };
    } else {
      [shelf] = await this.holdersOf(String(ref.uri), signal);
    }
    if (!shelf?.server.session?.capabilities.completions) return NO_COMPLETIONS;
    return shelf.request('completion/complete', { ...params, ref }, 'INVALID_ARGUMENTS', signal);
  }

  private addShelf(server: Server): Shelf {
    const shelf = new Shelf(server, this.limits, this.logger);
    shelf.listChanged.listen((kind) => this.listChanged.emit(kind));
    this.byServer.set(server, shelf);
    return shelf;
  }

  private async merge(name: ListName): Promise<JsonObject[]> {
    const lists = this.shelves.map(async (shelf) => {
      const items = await shelf.list(name);
      return name === 'prompts' ? items.map((item) => ({ ...item, name: promptName(shelf, item) })) : items;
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
    const starting = new Map<Shelf, Promise<unknown>>();
    const awaited = this.shelves.filter(({ server }) => server.state === 'starting');
    let found = (await look('known')) ?? (await look('list'));
    for (const shelf of found ? [] : awaited) {
      starting.set(
        shelf,
        shelf.waitOut(['starting'], signal).then(() => starting.delete(shelf)),
      );
    }
    while (!found && starting.size > 0) {
      await Promise.race(starting.values());
      found = await look('known');
    }
    return found;
  }

  /** The servers to ask for a URI, in order. A tool's result may link to a resource that no list has. */
  private async holdersOf(uri: string, signal: AbortSignal | undefined): Promise<Shelf[]> {
    if (!isUri(uri)) throw malformedUri();
    let strongest: Shelf[] = [];
    const isClaimed = await this.search(async (lists) => {
      const shelves = this.shelves.filter((shelf) => shelf.hasResources);
      const claims = await Promise.all(
        shelves.map(async (shelf) =>
          claimTo(
            uri,
            ...(await Promise.all([shelf[lists]('resources'), shelf[lists]('resourceTemplates')])),
          ),
        ),
      );
      const best = Math.max(...claims);
      strongest = shelves.filter((_, index) => claims[index] === best);
      if (best === Claim.listed) strongest.length = 1;
      return best >= Claim.template || undefined;
    }, signal);
    if (!isClaimed && !URL.canParse(uri)) throw malformedUri();
    return strongest;
  }

  private async findPrompt(
    wanted: unknown,
    signal: AbortSignal | undefined,
  ): Promise<{ shelf: Shelf; name: unknown }> {
    const found = await this.search(async (lists) => {
      const matches = this.shelves.map(async (shelf) => {
        const prompt = (await shelf[lists]('prompts')).find((item) => promptName(shelf, item) === wanted);
        return prompt && { shelf, name: prompt.name };
      });
      return (await Promise.all(matches)).find(Boolean);
    }, signal);
    if (found) return found;
    throw new HubError('PROMPT_NOT_FOUND', 'No server has this prompt. List the prompts to see which exist.');
  }
}
