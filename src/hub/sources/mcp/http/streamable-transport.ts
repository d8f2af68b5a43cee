import {
  isJSONRPCErrorResponse,
  StreamableHTTPClientTransport,
  type FetchLike,
  type JSONRPCMessage,
  type RequestId,
  type TransportSendOptions,
} from '@modelcontextprotocol/client';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { INTERNAL_ERROR } from '../../../../mcp/rpc.js';
import { errorText, idNumber } from '../answers.js';

/** Codes of the errors that stand in for an answer which cannot come. No server uses this range. */
const STREAM_CUT = -1_000_001;
export const OVERSIZE = -1_000_002;

const RECONNECT_WITHOUT_END = {
  initialReconnectionDelay: 1000,
  reconnectionDelayGrowFactor: 2,
  maxReconnectionDelay: 30_000,
  maxRetries: Infinity,
};

/** For the handshake, lists and pings: the SDK's transport, except that a request ends when its stream does, and a stream when its request is cancelled. */
export class StreamableTransport extends StreamableHTTPClientTransport {
  private readonly unanswered = new Map<unknown, AbortController>();

  constructor(url: URL, fetch: FetchLike) {
    super(url, { fetch, reconnectionOptions: RECONNECT_WITHOUT_END });
    // The client chains its own handler after this one.
    this.onmessage = (message) => {
      if (!('method' in message)) this.unanswered.delete(message.id);
      // The protocol says that no type means this one, but the SDK refuses such a result in the 2026 era.
      if ('result' in message) message.result.resultType ??= 'complete';
    };
  }

  override async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!('method' in message)) return super.send(message, options);
    if (message.method === 'notifications/cancelled') {
      const id = message.params?.requestId;
      return super.send(message, options).finally(() => this.drop(id));
    }
    if (!('id' in message) || options?.onRequestStreamEnd) return super.send(message, options);

    const { id } = message;
    const stream = new AbortController();
    this.unanswered.set(id, stream);
    options?.requestSignal?.addEventListener('abort', () => this.drop(id));
    try {
      await super.send(message, {
        ...options,
        requestSignal: stream.signal,
        onRequestStreamEnd: () =>
          this.giveUp(id, STREAM_CUT, 'The connection was cut before a valid answer came.'),
      });
    } catch (error) {
      this.unanswered.delete(id);
      throw error;
    }
  }

  /** Ends a request with an error, unless it has been answered. */
  giveUp(id: RequestId, code: number, message: string): void {
    if (this.drop(id)) this.onmessage?.({ jsonrpc: '2.0', id, error: { code, message } });
  }

  /**
   * Takes a message from the HTTP response to the request `id`. If it is an error under another id, or a whole body
   * that answers something else, the SDK would wait for ever or give it to another request. So this ends the
   * request, and throws.
   */
  refuseStrayAnswer(id: RequestId, message: JsonObject, isInStream: boolean): void {
    const isOwn = message.id === id || idNumber(message.id) === id;
    const isError = Boolean(message.error) && message.method === undefined;
    const isStray = isError ? !isOwn || !isJSONRPCErrorResponse(message) : !isOwn && !isInStream;
    if (!isStray || !this.unanswered.has(id)) return;
    const { code } = isObject(message.error) ? message.error : { code: undefined };
    const text = isError ? errorText(message.error) : 'It answered another request than the one it was sent.';
    this.giveUp(id, Number.isSafeInteger(code) ? (code as number) : INTERNAL_ERROR, text);
    throw new Error('The response does not answer its request.');
  }

  private drop(id: unknown): boolean {
    this.unanswered.get(id)?.abort();
    return this.unanswered.delete(id);
  }
}
