// The one WebSocket client, for the CLI and the extension. It needs neither Node nor a DOM.
import { messageOf } from '../base/errors.js';
import type { JsonObject } from '../base/json/values.js';
import { CloseCode } from './errors.js';
import {
  withoutOthersPrefix,
  type Completion,
  type Exchanges,
  type ExecutionStatus,
  type HubMessages,
  type ReplyTo,
  type StoryContext,
  type WireError,
} from './messages.js';
import type { InputRequest, LineLevel } from './questions.js';

/** The part of a WebSocket that browsers and the `ws` package share. */
export interface ClientSocket {
  send(text: string): void;
  close(): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close', listener: (event: Closure) => void): void;
  addEventListener(type: 'error', listener: () => void): void;
}

export interface Closure {
  readonly code: number;
  readonly reason: string;
}

export interface RequestOptions {
  /** Answers a form or a link with MCP's result. `signal` aborts if the question is closed from the other side. */
  onInput?: (request: InputRequest, signal: AbortSignal) => Promise<JsonObject>;
}

export interface CallOptions extends RequestOptions {
  /** Asks for `tool_execution_log` messages from this level up. */
  logLevel?: LineLevel;
  revision?: string;
  timeoutMs?: number;
  context?: StoryContext;
  /** For a stateful tool: a JSON object, as text. */
  stateJson?: string;
  /** Aborting cancels the call at the hub, which then fails it with `CANCELLED`. */
  signal?: AbortSignal;
  onStatus?: (status: ExecutionStatus) => void;
}

/** `code` is the hub's or the tool's, or `REFUSED` or `DISCONNECTED`. */
export class ClientError extends Error {
  readonly code: string | number;

  constructor({ code, message }: WireError) {
    super(message);
    this.code = code;
  }
}

interface Incoming {
  type: keyof HubMessages | 'error';
  data?: { requestId?: string; executionId?: string; inputId?: string; error?: WireError };
  error?: WireError;
}

interface Waiter {
  resolve(value: unknown): void;
  reject(error: ClientError): void;
  readonly options: CallOptions;
  /** Its open questions, by `inputId`. */
  readonly questions: Map<string, AbortController>;
}

/** Gets the message's `data`, and its whole text for those who need numbers exactly as sent. */
type Listener<Data> = (data: Data, text: string) => void;

const WELCOME_TIMEOUT_MS = 10_000;

export const tokenProtocols = (token: string): string[] => ['mcp-hub', `bearer.${token}`];

/** Without a code, asks the hub to print a new one. */
export const pairingProtocols = (code?: string): string[] => [
  'mcp-hub',
  code === undefined ? 'pair' : `pair.${code.replace(/[^A-Za-z0-9]/g, '')}`,
];

/** `crypto.randomUUID` is missing on plain-http pages. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join('');
}

const canAsk = ({ onInput }: RequestOptions): string[] | undefined => onInput && ['elicitation'];

function closureError({ code, reason }: Closure): ClientError {
  if (code === CloseCode.Refused) return new ClientError({ code: 'REFUSED', message: reason });
  const message = reason || 'The connection to the hub is closed. Check that the hub is running.';
  return new ClientError({ code: 'DISCONNECTED', message });
}

/** One connection. To reconnect, make another. */
export class HubClient {
  /** Rejects with `REFUSED` or `DISCONNECTED`. Wait for it before sending anything. */
  readonly welcome: Promise<HubMessages['welcome']>;
  readonly closed: Promise<Closure>;
  private closure: Closure | undefined;
  /** By `requestId`, which for a call is its `executionId`. */
  private readonly waiters = new Map<string, Waiter>();
  private readonly listeners = new Map<string, Set<Listener<never>>>();

  constructor(private readonly socket: ClientSocket) {
    socket.addEventListener('message', (event) => this.receive(String(event.data)));
    // A close event follows every error, and says as much.
    socket.addEventListener('error', () => {});
    this.closed = new Promise((resolve) => {
      socket.addEventListener('close', ({ code, reason }) => {
        this.closure = { code, reason };
        for (const requestId of this.waiters.keys()) this.take(requestId)!.reject(closureError(this.closure));
        resolve(this.closure);
      });
    });
    const silence = setTimeout(() => socket.close(), WELCOME_TIMEOUT_MS);
    this.welcome = new Promise<HubMessages['welcome']>((resolve, reject) => {
      this.on('welcome', resolve);
      void this.closed.then((closure) => reject(closureError(closure)));
    }).finally(() => clearTimeout(silence));
  }

  /** Hears every message of a type, replies included. */
  on<Type extends keyof HubMessages>(type: Type, listener: Listener<HubMessages[Type]>): void {
    const listeners = this.listeners.get(type) ?? new Set();
    this.listeners.set(type, listeners.add(listener));
  }

  request<Type extends keyof Exchanges>(
    type: Type,
    data: Exchanges[Type]['data'],
    options: RequestOptions = {},
  ): Promise<ReplyTo<Type>> {
    const requestId = randomId();
    const asking = options.onInput && { executionId: requestId, canAsk: canAsk(options) };
    const text = JSON.stringify({ type, data: { ...data, ...asking, requestId } });
    return this.exchange(requestId, text, options) as Promise<ReplyTo<Type>>;
  }

  /** `argsJson` must be valid JSON. It is sent as it is, so large integers keep their digits. */
  async callWithJson(name: string, argsJson: string, options: CallOptions): Promise<Completion> {
    const { revision, timeoutMs, context, stateJson, signal, logLevel } = options;
    const executionId = randomId();
    if (signal?.aborted) throw new ClientError({ code: 'CANCELLED', message: 'The call was cancelled.' });
    const fields = JSON.stringify({
      executionId,
      requestId: executionId,
      name,
      revision,
      timeoutMs,
      context,
      logLevel,
      canAsk: canAsk(options),
    });
    const state = stateJson === undefined ? '' : `"state":${stateJson},`;
    const text = `{"type":"execute_tool","data":{"args":${argsJson},${state}${fields.slice(1)}}`;
    const cancel = (): void => this.cancel(executionId);
    signal?.addEventListener('abort', cancel);
    try {
      return (await this.exchange(executionId, text, options)) as Completion;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** A member may cancel anyone's call. */
  cancel(executionId: string): void {
    if (!this.closure) this.socket.send(JSON.stringify({ type: 'cancel_execution', data: { executionId } }));
  }

  close(): void {
    this.socket.close();
  }

  private exchange(requestId: string, text: string, options: CallOptions): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closure) throw closureError(this.closure);
      this.socket.send(text);
      this.waiters.set(requestId, { resolve, reject, options, questions: new Map() });
    });
  }

  private take(requestId: string): Waiter | undefined {
    const waiter = this.waiters.get(requestId);
    this.waiters.delete(requestId);
    for (const question of waiter?.questions.values() ?? []) question.abort();
    return waiter;
  }

  private async answer({
    executionId,
    inputId,
    method,
    params,
  }: HubMessages['input_request']): Promise<void> {
    const waiter = this.waiters.get(executionId);
    if (!waiter?.options.onInput) return;
    const question = new AbortController();
    waiter.questions.set(inputId, question);
    let answer: object;
    try {
      answer = { result: await waiter.options.onInput({ method, params }, question.signal) };
    } catch (error) {
      answer = { error: { message: messageOf(error) } };
    }
    waiter.questions.delete(inputId);
    if (question.signal.aborted) return;
    this.socket.send(JSON.stringify({ type: 'input_response', data: { executionId, inputId, ...answer } }));
  }

  private receive(text: string): void {
    const { type, data = {}, error = data.error } = JSON.parse(text) as Incoming;
    // Listeners watch all calls alike, under the ids that `list_calls` gives.
    const executionId = data.executionId && withoutOthersPrefix(data.executionId);
    const news = executionId === data.executionId ? data : { ...data, executionId };
    for (const listener of this.listeners.get(type) ?? []) listener(news as never, text);
    if (type === 'tool_execution_status') {
      return this.waiters.get(data.executionId!)?.options.onStatus?.(data as ExecutionStatus);
    }
    if (type === 'input_request') return void this.answer(data as HubMessages['input_request']);
    if (type === 'input_cancelled')
      return this.waiters.get(data.executionId!)?.questions.get(data.inputId!)?.abort();
    const waiter = data.requestId === undefined ? undefined : this.take(data.requestId);
    if (!waiter) return;
    if (error) waiter.reject(new ClientError(error));
    else waiter.resolve({ ...data, requestId: undefined });
  }
}
