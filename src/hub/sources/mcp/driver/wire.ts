// What the driver needs of a transport, and what it takes from one.
import { itemsOf } from '../../../../base/json/members.js';
import type { RawJson, Text } from '../../../../base/json/raw-json.js';
import { MAX_PARSED_VALUES, readJson } from '../../../../base/json/read.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import type { ListedTool } from '../session.js';

/** A request of the driver's, as far as HTTP repeats it in headers. */
export interface RequestHead {
  readonly id: number;
  readonly method: string;
  /** The name, URI or task that it is about. */
  readonly subject: string | undefined;
  readonly tool?: ListedTool | undefined;
  readonly args?: RawJson | undefined;
}

/** Each text is one JSON-RPC message on one line, with its line feed. */
export interface Wire {
  /** Without `request`, nothing answers it. */
  send(text: Text, request?: RequestHead): void;
  /** Nobody waits for this request any more. `notice` says so, where the transport needs that. */
  cancel(id: number, notice: string): void;
}

/** A JSON-RPC message whose payloads have not been parsed. */
export interface RawMessage extends JsonObject {
  readonly result?: RawJson;
  readonly params?: RawJson;
}

export type OnMessage = (message: RawMessage, depth: number) => void;

const RAW_FIELDS = { keys: ['result', 'params'] };

function readOne(bytes: Buffer, onMessage: OnMessage): boolean {
  const reading = readJson(bytes, RAW_FIELDS);
  if (typeof reading === 'string' || !isObject(reading.value) || reading.value.jsonrpc !== '2.0')
    return false;
  const message: RawMessage = reading.value;
  if ((message.params?.maxValues ?? 0) <= MAX_PARSED_VALUES) onMessage(message, reading.depth);
  return true;
}

/** Reads a message, or a batch of them. False if `bytes` hold neither. */
export function readMessages(bytes: Buffer, onMessage: OnMessage): boolean {
  const batch = itemsOf(bytes);
  if (batch.length === 0) return readOne(bytes, onMessage);
  return batch.map((item) => readOne(item, onMessage)).includes(true);
}

/** Hands the SDK a message that is not the driver's. */
export function passToSdk(
  transport: { onmessage?(message: never): void } | undefined,
  message: RawMessage,
): void {
  const { result, params } = message;
  try {
    const parsed = { ...(result && { result: result.parse() }), ...(params && { params: params.parse() }) };
    transport?.onmessage?.({ ...message, ...parsed } as never);
  } catch {
    // The SDK serialises a message that it does not expect, and a deeply nested one overflows the stack.
  }
}
