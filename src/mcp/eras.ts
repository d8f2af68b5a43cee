// What tells MCP's two eras apart. The SDK is too heavy to load for this; a test holds these lists to its own.
import type { Implementation, ServerCapabilities } from '@modelcontextprotocol/server';
import { isObject, type JsonObject } from '../base/json/values.js';
import { VERSION } from '../base/package.js';
import { INVALID_PARAMS, type RpcError, type RpcMessage } from './rpc.js';

/** `session`: up to 2025-11-25, with `initialize`. `stateless`: from 2026-07-28, with `_meta` on each request. */
export type Era = 'session' | 'stateless';

/** Newest first. */
export const SESSION_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05', '2024-10-07'];
export const STATELESS_VERSIONS = ['2026-07-28'];

export const VERSION_KEY = 'io.modelcontextprotocol/protocolVersion';
export const CAPABILITIES_KEY = 'io.modelcontextprotocol/clientCapabilities';
export const LOG_LEVEL_KEY = 'io.modelcontextprotocol/logLevel';
const HEADER_MISMATCH = -32020;
const UNSUPPORTED_VERSION = -32022;

export const SERVER_INFO: Implementation = { name: 'mcp-hub', version: VERSION };

/** No tasks: the hub follows a server's task itself, and its client sees an ordinary call. */
export const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
};

/** Lists may change at any time, and are for holders of the token only. */
export const NOT_CACHEABLE = { ttlMs: 0, cacheScope: 'private' };

/** Adds what each result of the stateless era carries. */
export function stamped(result: JsonObject): JsonObject {
  const meta = isObject(result._meta) ? result._meta : {};
  const _meta = { ...meta, 'io.modelcontextprotocol/serverInfo': SERVER_INFO };
  return { ...result, resultType: 'complete', _meta };
}

export function eraOf({ meta }: RpcMessage, versionHeader: string | undefined): Era {
  const claimed = meta[VERSION_KEY] ?? versionHeader;
  const isOld =
    claimed === undefined || (typeof claimed === 'string' && claimed < STATELESS_VERSIONS.at(-1)!);
  return isOld ? 'session' : 'stateless';
}

/** What the header `Mcp-Name` repeats, in a request that has one. */
export function subjectOf({ method, params }: RpcMessage): string | undefined {
  const isNamed = method === 'tools/call' || method === 'prompts/get';
  const subject = isNamed ? params.name : method === 'resources/read' ? params.uri : undefined;
  return typeof subject === 'string' ? subject : undefined;
}

/** `Mcp-Name` in the form that can carry any text. */
export function encodeSubject(subject: string): string {
  return `=?base64?${Buffer.from(subject).toString('base64')}?=`;
}

export function unsupportedVersion(requested: string, supported: readonly string[]): RpcError {
  const message = `The hub does not speak this version of MCP. Use one of: ${supported.join(', ')}.`;
  return { status: 400, code: UNSUPPORTED_VERSION, message, data: { supported, requested } };
}

function mismatch(header: string, field: string): RpcError {
  const message = `The header ${header} is missing, or differs from ${field} in the body. Send the same in both.`;
  return { status: 400, code: HEADER_MISMATCH, message };
}

/** Why a request of the stateless era cannot be served, if it cannot. */
export function statelessProblem(
  request: RpcMessage,
  headers: Readonly<Record<string, string | undefined>>,
): RpcError | undefined {
  const version = request.meta[VERSION_KEY];
  if (typeof version !== 'string' || !isObject(request.meta[CAPABILITIES_KEY])) {
    const message = `"params._meta" is incomplete. Send "${VERSION_KEY}" and "${CAPABILITIES_KEY}" in it.`;
    return { status: 400, code: INVALID_PARAMS, message };
  }
  if (headers['mcp-protocol-version'] !== version) return mismatch('MCP-Protocol-Version', 'the version');
  if (!STATELESS_VERSIONS.includes(version)) return unsupportedVersion(version, STATELESS_VERSIONS);
  if (headers['mcp-method'] !== request.method) return mismatch('Mcp-Method', 'the method');
  const subject = subjectOf(request);
  const named = headers['mcp-name'];
  const isRepeated = subject === undefined || named === subject || named === encodeSubject(subject);
  return isRepeated ? undefined : mismatch('Mcp-Name', 'the name or URI');
}
