// Loaded lazily, and after the children have been started, because the SDK is large.
import {
  Client,
  CLIENT_INFO_META_KEY,
  ProtocolError,
  type Request,
  type RequestOptions,
  type ServerCapabilities,
  type StandardSchemaV1,
  type SubscriptionFilter,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Unsubscribe } from '../../../base/emitter.js';
import type { JsonObject } from '../../../base/json/values.js';
import { VERSION } from '../../../base/package.js';
import { VERSION_KEY } from '../../../mcp/eras.js';
import { METHOD_NOT_FOUND } from '../../../mcp/rpc.js';
import { MAX_TIMER_MS } from '../../../protocol/limits.js';
import { allPages } from './pages.js';

export type ListKind = 'tools' | 'resources' | 'prompts';

/** A tool as its server lists it. */
export interface ListedTool extends JsonObject {
  readonly name: string;
}

export interface SessionEvents {
  listChanged(kind: ListKind): void;
  resourceUpdated(uri: string): void;
}

/** The member of a list's page that holds its items. */
const LIST_MEMBERS = {
  'tools/list': 'tools',
  'prompts/list': 'prompts',
  'resources/list': 'resources',
  'resources/templates/list': 'resourceTemplates',
} as const;
/** Checking even `initialize` would build all of the SDK's schemas, and refuse a server that gives no version. */
const UNCHECKED = new Set([...Object.keys(LIST_MEMBERS), 'initialize', 'logging/setLevel']);
const CLIENT_INFO = { name: 'mcp-hub', version: VERSION };
/** No roots: a shared server would use one caller's for all. In the 2026 era each call names its caller's own. */
const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: {} };
const SET_LEVEL_TIMEOUT_MS = 5000;
/** A server that stays silent on the probe for the 2026 era is then tried in the 2025 era. */
const PROBE_TIMEOUT_MS = 15_000;
const LISTEN_AGAIN_MS = 1000;
const LIST_KINDS: readonly ListKind[] = ['tools', 'resources', 'prompts'];

function withoutType(result: unknown): { value: JsonObject } {
  const { resultType: _, ...value } = result as JsonObject;
  return { value };
}

const AS_SENT: StandardSchemaV1<unknown, JsonObject> = {
  '~standard': { version: 1, vendor: 'mcp-hub', validate: withoutType },
};

/** Takes results as they come: the SDK would refuse a whole list for one flaw. */
class RelayClient extends Client {
  /** A list comes back whole, as one page. */
  override request(request: Request, ...rest: unknown[]): Promise<never> {
    if (!UNCHECKED.has(request.method))
      return super.request(request, ...(rest as [StandardSchemaV1<never>, RequestOptions]));
    const send = (params: Request['params']): Promise<JsonObject> =>
      super.request({ ...request, params }, AS_SENT, rest.at(-1) as RequestOptions);
    const member = (LIST_MEMBERS as Record<string, string | undefined>)[request.method];
    const result = member
      ? allPages(member, (cursor) =>
          send(cursor === undefined ? request.params : { ...request.params, cursor }),
        )
      : send(request.params);
    return result as Promise<never>;
  }
}

/** The hub's MCP conversation with one server, in either era of the protocol and over any transport. */
export class ServerSession {
  private readonly client: RelayClient;
  private sdkWarnings: string[] = [];
  private logging: Promise<unknown> | undefined;

  constructor(private readonly events: SessionEvents) {
    this.client = new RelayClient(CLIENT_INFO, {
      capabilities: CAPABILITIES,
      versionNegotiation: { mode: 'auto', probe: { timeoutMs: PROBE_TIMEOUT_MS } },
      logger: { warn: (text) => void this.sdkWarnings.push(String(text).replace('[mcp-sdk] ', '')) },
    });
    for (const method of UNCHECKED) this.client.acceptResultType(method, 'complete');
    this.client.fallbackNotificationHandler = async ({ method, params }) => {
      const kind = LIST_KINDS.find((name) => method === `notifications/${name}/list_changed`);
      if (kind) events.listChanged(kind);
      else if (method === 'notifications/resources/updated' && typeof params?.uri === 'string')
        events.resourceUpdated(params.uri);
    };
  }

  get capabilities(): ServerCapabilities {
    return this.client.getServerCapabilities() ?? {};
  }

  get instructions(): string {
    const given: unknown = this.client.getInstructions();
    return typeof given === 'string' ? given.trim() : '';
  }

  get version(): string | undefined {
    return this.client.getNegotiatedProtocolVersion();
  }

  /** The part of `_meta` that is the same in every request. Undefined in the 2025 era. */
  get envelope(): JsonObject | undefined {
    if (this.client.getProtocolEra() !== 'modern') return undefined;
    return { [VERSION_KEY]: this.version, [CLIENT_INFO_META_KEY]: CLIENT_INFO };
  }

  /** The owner bounds the whole start, so no step has a timeout of its own. */
  async connect(transport: Transport, era: 'legacy' | 'any'): Promise<void> {
    await this.client.connect(transport, {
      timeout: MAX_TIMER_MS,
      prior: era === 'legacy' ? { kind: 'legacy' } : undefined,
    });
    const kinds = LIST_KINDS.filter((kind) => this.capabilities[kind]?.listChanged);
    if (!this.envelope || kinds.length === 0) return;
    const filter = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
    this.keepListening(filter, () => kinds.forEach((kind) => this.events.listChanged(kind)));
  }

  /** `warnings` name the tools that the protocol tells a client to leave out. */
  async listTools(timeout: number): Promise<{ tools: JsonObject[]; warnings: string[] }> {
    this.sdkWarnings = [];
    const tools = await this.list('tools', timeout);
    return { tools, warnings: this.sdkWarnings };
  }

  /** Every page. Empty if the server has no such list. */
  async list(member: ListKind | 'resourceTemplates', timeout: number): Promise<JsonObject[]> {
    const method = (
      {
        tools: 'listTools',
        prompts: 'listPrompts',
        resources: 'listResources',
        resourceTemplates: 'listResourceTemplates',
      } as const
    )[member];
    try {
      const list: JsonObject = await this.client[method](undefined, { timeout, cacheMode: 'bypass' });
      return list[member] as JsonObject[];
    } catch (error) {
      if (error instanceof ProtocolError && error.code === METHOD_NOT_FOUND) return [];
      throw error;
    }
  }

  /** Asks a 2025-era server for all its log lines, once. Undefined if there is nothing to wait for. */
  enableLogging(): Promise<unknown> | undefined {
    if (this.envelope || !this.capabilities.logging) return undefined;
    const request = { method: 'logging/setLevel', params: { level: 'debug' } };
    return (this.logging ??= this.client.request(request, { timeout: SET_LEVEL_TIMEOUT_MS }).catch(() => {}));
  }

  /** Rejects unless the server answers, be it with an error. */
  async ping(timeout: number): Promise<void> {
    try {
      await (this.envelope ? this.client.discover({ timeout }) : this.client.ping({ timeout }));
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
    }
  }

  async subscribe(uri: string, timeout: number): Promise<Unsubscribe> {
    if (!this.capabilities.resources?.subscribe) return () => {};
    if (this.envelope) {
      return new Promise((resolve) => {
        const stop = this.keepListening(
          { resourceSubscriptions: [uri] },
          () => this.events.resourceUpdated(uri),
          () => resolve(stop),
        );
      });
    }
    await this.client.subscribeResource({ uri }, { timeout });
    return () => void this.client.unsubscribeResource({ uri }, { timeout }).catch(() => {});
  }

  /** Holds a 2026-era stream of notices open. `catchUp` makes up for those that a gap may have lost. */
  private keepListening(filter: SubscriptionFilter, catchUp: () => void, onTried?: () => void): Unsubscribe {
    const stopped = new AbortController();
    const listen = async (isFirst: boolean): Promise<void> => {
      if (stopped.signal.aborted || !this.client.transport) return;
      try {
        const stream = await this.client.listen(filter, { signal: stopped.signal }).finally(onTried);
        if (!isFirst) catchUp();
        await stream.closed;
      } catch (error) {
        if (error instanceof ProtocolError) return;
      }
      setTimeout(() => void listen(false), LISTEN_AGAIN_MS).unref();
    };
    void listen(true);
    return () => stopped.abort();
  }
}
