// JSON-RPC as MCP uses it: one message in, with a call's arguments left as they came.
import type { RawJson } from '../base/json/raw-json.js';
import { MAX_PARSED_VALUES, readJson, type RawFields } from '../base/json/read.js';
import { isObject, type JsonObject } from '../base/json/values.js';
import type { Limits } from '../protocol/limits.js';

const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** MCP's own, up to 2025-11-25. Later versions say `INVALID_PARAMS`. */
export const RESOURCE_NOT_FOUND = -32002;
/** From 2026-07-28: the request needs a capability that the client has not named. */
export const MISSING_CAPABILITY = -32021;
/** For a refusal whose meaning is in its HTTP status. */
export const REFUSED = -32000;

export type RequestId = string | number;

export interface RpcError {
  /** Of the HTTP response. Default: 200. */
  readonly status?: number;
  readonly code: number;
  readonly message: string;
  readonly data?: unknown;
}

export interface RpcMessage {
  readonly error: undefined;
  /** Undefined in a notification. */
  readonly id: RequestId | undefined;
  /** Undefined in a response. */
  readonly method: string | undefined;
  /** `arguments` and `inputResponses`, if present, are `RawJson`. */
  readonly params: JsonObject;
  readonly meta: JsonObject;
  /** Of a response that is no error. */
  readonly result: RawJson | undefined;
}

interface BadMessage {
  readonly error: RpcError;
  readonly id: RequestId | undefined;
}

const ARGUMENTS: RawFields = { within: 'params', keys: ['arguments', 'inputResponses'] };
const NOTHING: JsonObject = {};
const SHAPE = 'Send one {"jsonrpc": "2.0", "id": …, "method": …, "params": {…}} in each request.';

/** A larger number would come back altered. */
export function isRequestId(value: unknown): value is RequestId {
  return typeof value === 'string' || Number.isSafeInteger(value);
}

function bad(code: number, message: string, id?: RequestId): BadMessage {
  return { error: { status: 400, code, message }, id };
}

export function decodeMessage(bytes: Buffer, maxDepth: Limits['maxDepth']): RpcMessage | BadMessage {
  const reading = readJson(bytes, ARGUMENTS);
  if (reading === 'not JSON') return bad(PARSE_ERROR, `The message is not JSON. ${SHAPE}`);
  if (reading === 'too many values') {
    const message = `The message has over ${MAX_PARSED_VALUES} values outside "arguments". Leave them out.`;
    return bad(INVALID_REQUEST, message);
  }
  const { value, depth } = reading;
  if (!isObject(value)) return bad(INVALID_REQUEST, `The message is a batch, or no object at all. ${SHAPE}`);

  const id = isRequestId(value.id) ? value.id : undefined;
  if (depth > maxDepth) {
    const message = `The message is nested over ${maxDepth} levels deep. Flatten it, or raise limits.maxDepth.`;
    return bad(INVALID_REQUEST, message, id);
  }
  const { jsonrpc, method } = value;
  const params = value.params ?? NOTHING;
  const isResponse = method === undefined && ('result' in value || 'error' in value);
  if (jsonrpc !== '2.0' || !isObject(params) || (typeof method !== 'string' && !isResponse)) {
    return bad(INVALID_REQUEST, `The message is not JSON-RPC. ${SHAPE}`, id);
  }
  if (id === undefined && value.id !== undefined && !isResponse) {
    return bad(INVALID_REQUEST, 'The "id" is not usable. Send a string, or a whole number below 2^53.');
  }
  const meta = isObject(params._meta) ? params._meta : NOTHING;
  return { error: undefined, id, method, params, meta, result: isResponse ? resultIn(bytes) : undefined };
}

function resultIn(response: Buffer): RawJson | undefined {
  return (readJson(response, { keys: ['result'] }) as { value: { result?: RawJson } }).value.result;
}

/** MCP allows no null id. Where the request's is unknown, the error has none. */
export function encodeError(id: RequestId | undefined, { code, message, data }: RpcError): string {
  return JSON.stringify({ jsonrpc: '2.0', id, error: { code, message, data } });
}

export function encodeNotification(method: string, params?: object): string {
  return JSON.stringify({ jsonrpc: '2.0', method, params });
}

export const LISTS = ['tools', 'resources', 'prompts'] as const;
export type List = (typeof LISTS)[number];

export const listChangedMethod = (list: List): string => `notifications/${list}/list_changed`;
