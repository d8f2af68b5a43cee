// The requests about resources and prompts. They are rarer than calls, so this file is loaded lazily.
import type { ZodType } from 'zod';
import { membersOf, objectOf } from '../../../base/json/members.js';
import { RawJson } from '../../../base/json/raw-json.js';
import type { JsonObject } from '../../../base/json/values.js';
import { NOT_CACHEABLE, stamped, type Era } from '../../../mcp/eras.js';
import {
  encodeNotification,
  INTERNAL_ERROR,
  INVALID_PARAMS,
  LISTS,
  METHOD_NOT_FOUND,
  RESOURCE_NOT_FOUND,
  type RpcError,
  type RpcMessage,
} from '../../../mcp/rpc.js';
import { HubError, type ErrorCode } from '../../../protocol/errors.js';
import type { Requester, ResourcesAndPrompts } from '../../core/servers.js';
import { missingCapability, type Channel } from './channel.js';
import type { Reply } from './reply.js';
import {
  CompleteRequestParamsSchema,
  GetPromptRequestParamsSchema,
  ResourceRequestParamsSchema,
  SubscriptionFilterSchema,
} from './sdk-schemas.js';
import { MAX_WATCHED_RESOURCES, Subscriber } from './subscriber.js';
import { stampedMembers } from './tool-result.js';

export interface ResourceOrPromptRequest {
  readonly resourcesAndPrompts: ResourcesAndPrompts;
  readonly message: RpcMessage;
  readonly reply: Reply;
  readonly channel: Channel;
  readonly client: object;
  /** The session's. A stateless request has none. */
  readonly subscriber: Subscriber | undefined;
  /** The open `subscriptions/listen` requests, each with the function that ends it in good order. */
  readonly listeners: Map<Subscriber, () => void>;
}

type Method = (
  request: ResourceOrPromptRequest,
  requester: Requester,
) => Promise<JsonObject | RawJson | undefined>;

const CLIENT_MISTAKES = new Set<ErrorCode>([
  'RESOURCE_NOT_FOUND',
  'PROMPT_NOT_FOUND',
  'INVALID_URI',
  'INVALID_ARGUMENTS',
]);

function checked<Value>(schema: ZodType<Value>, value: unknown, path: string): Value {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const issue = error.issues[0]!;
  const message = `Correct "${[path, ...issue.path].join('.')}" and send again. ${issue.message}.`;
  throw new HubError('INVALID_ARGUMENTS', message);
}

/** Without `_meta`, whose progress token and client details are for this hop only. */
function paramsOf<Value>({ message }: ResourceOrPromptRequest, schema: ZodType<Value>): Value {
  const { _meta, inputResponses: _answers, arguments: raw, ...params } = message.params;
  const parsed = (raw as RawJson | undefined)?.parse() ?? undefined;
  return checked(schema, { ...params, arguments: parsed }, 'params');
}

const uriOf = (request: ResourceOrPromptRequest): string =>
  paramsOf(request, ResourceRequestParamsSchema).uri;

async function listen({
  resourcesAndPrompts,
  message,
  reply,
  listeners,
}: ResourceOrPromptRequest): Promise<undefined> {
  const wanted = checked(SubscriptionFilterSchema, message.params.notifications, 'params.notifications');
  const lists = LISTS.filter((list) => wanted[`${list}ListChanged`]);
  const _meta = { 'io.modelcontextprotocol/subscriptionId': message.id };
  const subscriber = new Subscriber(resourcesAndPrompts, lists, _meta);
  listeners.set(subscriber, () => reply.result(RawJson.of(stamped({ _meta }))));
  reply.closed.listen(() => {
    listeners.delete(subscriber);
    subscriber.close();
  });

  const uris = [...new Set(wanted.resourceSubscriptions)].slice(0, MAX_WATCHED_RESOURCES);
  const watches = await Promise.allSettled(uris.map((uri) => subscriber.watch(uri)));
  const watched = uris.filter((_, index) => watches[index]!.status === 'fulfilled');
  const notifications = {
    ...Object.fromEntries(lists.map((list) => [`${list}ListChanged`, true])),
    resourceSubscriptions: watched.length > 0 ? watched : undefined,
  };
  reply.notify(encodeNotification('notifications/subscriptions/acknowledged', { notifications, _meta }));
  subscriber.attach(reply);
}

const CACHEABLE: Record<string, Method> = {
  'resources/list': async ({ resourcesAndPrompts }) => ({
    resources: await resourcesAndPrompts.listResources(),
  }),
  'resources/templates/list': async ({ resourcesAndPrompts }) => ({
    resourceTemplates: await resourcesAndPrompts.listResourceTemplates(),
  }),
  'resources/read': (request, requester) =>
    request.resourcesAndPrompts.readResource(uriOf(request), requester),
  'prompts/list': async ({ resourcesAndPrompts }) => ({ prompts: await resourcesAndPrompts.listPrompts() }),
};

const IN_BOTH_ERAS: Record<string, Method> = {
  ...CACHEABLE,
  'prompts/get'(request, requester) {
    const { name, arguments: given } = paramsOf(request, GetPromptRequestParamsSchema);
    const args = given && (request.message.params.arguments as RawJson);
    return request.resourcesAndPrompts.getPrompt(name, args, requester);
  },
  'completion/complete': (request, { client, signal }) =>
    request.resourcesAndPrompts.complete(paramsOf(request, CompleteRequestParamsSchema), { client, signal }),
};

const METHODS: Record<Era, Record<string, Method>> = {
  session: {
    ...IN_BOTH_ERAS,
    async 'resources/subscribe'(request) {
      await request.subscriber!.watch(uriOf(request));
      return {};
    },
    'resources/unsubscribe'(request) {
      request.subscriber!.unwatch(uriOf(request));
      return Promise.resolve({});
    },
  },
  stateless: { ...IN_BOTH_ERAS, 'subscriptions/listen': listen },
};

function rpcErrorOf(error: HubError, { params }: RpcMessage, era: Era): RpcError {
  const { code, message } = error;
  if (error.missingCapabilities && era === 'stateless') return missingCapability(error);
  if (code !== 'RESOURCE_NOT_FOUND') {
    return { code: CLIENT_MISTAKES.has(code) ? INVALID_PARAMS : INTERNAL_ERROR, message };
  }
  const data = { uri: params.uri };
  return { code: era === 'session' ? RESOURCE_NOT_FOUND : INVALID_PARAMS, message, data };
}

export async function serveResourceOrPrompt(request: ResourceOrPromptRequest, era: Era): Promise<void> {
  const { reply, channel, client, message } = request;
  const name = message.method!;
  if (reply.hasEnded) return;
  if (!Object.hasOwn(METHODS[era], name)) {
    const text = `The hub has no method "${name.slice(0, 100)}" in this version of MCP. Use only what its capabilities name.`;
    // In a session, 404 would mean that the session has ended.
    return reply.error({ status: era === 'session' ? 200 : 404, code: METHOD_NOT_FOUND, message: text });
  }
  const cancellation = new AbortController();
  channel.whenCancelled(() => cancellation.abort());
  try {
    const { signal } = cancellation;
    const result = await METHODS[era][name]!(request, { client, signal, respondent: channel.respondent });
    if (!result) return;
    const members = membersOf(result instanceof RawJson ? result : RawJson.of(result));
    const fitted =
      era === 'session'
        ? objectOf({ ...members, resultType: undefined })
        : stampedMembers(members, name in CACHEABLE ? NOT_CACHEABLE : {});
    channel.end((last) => last.result(fitted));
  } catch (error) {
    if (error instanceof HubError) channel.end((last) => last.error(rpcErrorOf(error, message, era)));
    else if (!cancellation.signal.aborted) throw error;
  }
}
