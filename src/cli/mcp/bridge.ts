import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../base/errors.js';
import { readJson } from '../../base/json/read.js';
import { encodeSubject, eraOf, subjectOf, VERSION_KEY } from '../../mcp/eras.js';
import { LOOP_DETECTED } from '../../mcp/own-upstream.js';
import {
  decodeMessage,
  encodeError,
  encodeNotification,
  INTERNAL_ERROR,
  listChangedMethod,
  LISTS,
  type RpcMessage,
} from '../../mcp/rpc.js';
import { HubError } from '../../protocol/errors.js';
import { CommandError } from '../command-error.js';
import { HubNotRunning } from '../connect.js';
import { messagesOf, wholeMessageOf } from './answers.js';
import { BridgeSession, RETRY_MS, type Write } from './bridge-session.js';
import type { Endpoint } from './endpoint.js';
import { discard, type HttpResponse } from './http-response.js';
import type { StopSignal } from './kept-connections.js';

interface Request {
  readonly message: RpcMessage;
  readonly body: Buffer;
  readonly signal: StopSignal;
}

/** An `AbortController` for one listener, at a fraction of its cost. */
class Cancellation implements StopSignal {
  aborted = false;
  private listener: (() => void) | undefined;

  addEventListener(_type: 'abort', listener: () => void): void {
    this.listener = listener;
  }

  removeEventListener(_type: 'abort', listener: () => void): void {
    if (this.listener === listener) this.listener = undefined;
  }

  abort(): void {
    this.aborted = true;
    this.listener?.();
  }
}

interface Envelope {
  readonly id?: unknown;
  readonly method?: string;
  readonly params?: {
    readonly notifications?: Record<string, unknown>;
    readonly requestId?: unknown;
    readonly _meta?: object;
  };
  readonly error?: { readonly code: number; readonly message: string };
}

/** How long a request waits for a hub that is starting or restarting. */
const PATIENCE_MS = 5000;

function envelopeOf(bytes: Buffer): Envelope {
  const reading = readJson(bytes, { keys: ['result'] });
  if (typeof reading === 'string') throw new Error('the answer was not JSON');
  return reading.value as Envelope;
}

function statelessHeaders(message: RpcMessage): Record<string, string | undefined> {
  const subject = subjectOf(message);
  // What a header cannot hold is left out, and the hub then says what is wrong.
  const plain = (value: unknown): string | undefined =>
    typeof value === 'string' && /^[!-~]+$/.test(value) ? value : undefined;
  return {
    'mcp-protocol-version': plain(message.meta[VERSION_KEY]),
    'mcp-method': plain(message.method),
    'mcp-name': subject === undefined ? undefined : encodeSubject(subject),
  };
}

/** Passes the messages of one stdio client to the hub, each request as one HTTP request. */
export class Bridge {
  private session: BridgeSession | undefined;
  /** Requests wait for this, since a script may send them straight after `initialize`. */
  private greeted: Promise<void> | undefined;
  /** By request id. A careless client may repeat the id of an open request. */
  private readonly cancellations = new Map<unknown, Set<Cancellation>>();
  /** The hub's open questions: by the id of each, the id of the request that it came with. */
  private readonly questions = new Map<unknown, unknown>();
  private readonly running = new Set<Promise<void>>();
  private readonly closing = new AbortController();

  constructor(
    private readonly endpoint: Endpoint,
    private readonly write: Write,
    private readonly onFailure: (message: string, isFatal: boolean) => void,
  ) {}

  receive(line: Buffer): void {
    const message = decodeMessage(line, Infinity);
    if (message.error) return void this.write(encodeError(message.id, message.error));
    const { id, method, params } = message;
    // The hub cancels a request whose connection closes, and needs no other notification.
    if (method === 'notifications/cancelled') this.cancel(params.requestId);
    if (id === undefined) return;
    if (method === undefined) return this.passAnswer(id, Buffer.from(line));

    const cancellation = new Cancellation();
    const withThisId = this.cancellations.get(id) ?? new Set();
    this.cancellations.set(id, withThisId.add(cancellation));
    const work = this.serve({ message, body: Buffer.from(line), signal: cancellation }).finally(() => {
      this.running.delete(work);
      for (const [question, requestId] of this.questions)
        if (requestId === id) this.questions.delete(question);
      withThisId.delete(cancellation);
      if (withThisId.size === 0) this.cancellations.delete(id);
    });
    this.running.add(work);
    if (method === 'initialize') this.greeted = work;
  }

  /** Resolves once the requests that were made have their answers. */
  async close(): Promise<void> {
    this.closing.abort();
    for (const id of this.questions.values()) this.cancel(id);
    await Promise.all(this.running);
    await this.session?.end();
  }

  private cancel(requestId: unknown): void {
    for (const cancellation of this.cancellations.get(requestId) ?? []) cancellation.abort();
  }

  /** If this fails, so does the request that waits for it, and the client hears of that. */
  private passAnswer(id: unknown, body: Buffer): void {
    if (!this.questions.delete(id)) return;
    this.session?.send({ method: 'POST', body, signal: new Cancellation() }).then(discard, () => {});
  }

  private async serve(request: Request): Promise<void> {
    try {
      await this.greeted;
      if (request.message.method === 'subscriptions/listen') return await this.listen(request);
      const response = await this.deliver(request);
      const whole = wholeMessageOf(response);
      if (whole && response.status === 200) return await this.write(whole);
      for await (const bytes of messagesOf(response)) {
        if (await this.relay(bytes, request, response)) return;
      }
      throw new Error('it ended without an answer');
    } catch (error) {
      if (request.signal.aborted) return;
      const message =
        error instanceof CommandError || error instanceof HubError
          ? error.message
          : `The connection to the hub failed (${messageOf(error)}). The request may have run, so it was not repeated. Check that the hub runs, then try again.`;
      this.onFailure(message, false);
      await this.write(encodeError(request.message.id, { code: INTERNAL_ERROR, message }));
    }
  }

  /** True if this was the answer. */
  private async relay(bytes: Buffer, { message }: Request, { status }: HttpResponse): Promise<boolean> {
    const { id, method, params, error } = envelopeOf(bytes);
    if (method === 'notifications/cancelled') this.questions.delete(params?.requestId);
    else if (method !== undefined && id !== undefined) {
      this.questions.set(id, message.id);
      // A client that has closed its output can answer nothing.
      if (this.closing.signal.aborted) this.cancel(message.id);
    }
    // A refusal that came before the body was read has no id.
    await this.write(error ? encodeError(message.id, error) : bytes);
    if (error && (status === 401 || status === LOOP_DETECTED)) {
      this.onFailure(error.message, status === LOOP_DETECTED);
    }
    return method === undefined;
  }

  private async deliver(request: Request): Promise<HttpResponse> {
    const deadline = performance.now() + PATIENCE_MS;
    for (;;) {
      try {
        return await this.post(request);
      } catch (error) {
        if (!(error instanceof HubNotRunning) || request.signal.aborted || performance.now() > deadline)
          throw error;
        await delay(RETRY_MS);
      }
    }
  }

  private async post({ message, body, signal }: Request): Promise<HttpResponse> {
    if (eraOf(message, undefined) === 'stateless') {
      return this.endpoint.send({ method: 'POST', headers: statelessHeaders(message), body, signal });
    }
    if (message.method === 'initialize') {
      await this.session?.end();
      this.session = new BridgeSession(this.endpoint, body, this.write);
      return this.session.greet();
    }
    this.session?.remember(message);
    const request = { method: 'POST', body, signal } as const;
    return this.session ? this.session.send(request) : this.endpoint.send(request);
  }

  /** To the client this is one subscription, however often the hub ends it. */
  private async listen(request: Request): Promise<void> {
    const cancelled = new AbortController();
    request.signal.addEventListener('abort', () => cancelled.abort());
    if (request.signal.aborted) return;
    const signal = AbortSignal.any([cancelled.signal, this.closing.signal]);
    let isAcknowledged = false;
    do {
      try {
        const response = await this.deliver({ ...request, signal });
        for await (const bytes of messagesOf(response)) {
          const { method, params } = envelopeOf(bytes);
          if (!isAcknowledged) {
            if (await this.relay(bytes, request, response)) return;
            isAcknowledged = true;
          } else if (method === 'notifications/subscriptions/acknowledged') {
            const lists = LISTS.filter((list) => params?.notifications?.[`${list}ListChanged`]);
            for (const list of lists)
              await this.write(encodeNotification(listChangedMethod(list), { _meta: params?._meta }));
          } else if (method !== undefined) await this.write(bytes);
        }
      } catch (error) {
        if (!isAcknowledged && !signal.aborted) throw error;
      }
    } while (await delay(RETRY_MS, true, { signal }).catch(() => false));
  }
}
