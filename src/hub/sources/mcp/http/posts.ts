// The driver's messages as HTTP requests. The SDK's transport would parse and rewrite what they carry.
import { setTimeout as delay } from 'node:timers/promises';
import {
  extractWWWAuthenticateParams,
  InsufficientScopeError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import type { Text } from '../../../../base/json/raw-json.js';
import { isObject, parseJson, type JsonObject } from '../../../../base/json/values.js';
import { encodeSubject } from '../../../../mcp/eras.js';
import { idNumber, tooLarge } from '../answers.js';
import type { Driver } from '../driver/driver.js';
import { passToSdk, readMessages, type RawMessage, type RequestHead, type Wire } from '../driver/wire.js';
import type { LinkOwner } from '../link.js';
import type { Dialer } from './dialer.js';
import { NotMcp } from './sdk-errors.js';
import { isEventStream, limitMessages } from './web.js';

const RESUME_MS = 1000;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');

/** Where a stream can be taken up again. */
interface Position {
  lastEventId?: string;
  retryMs: number;
}

export interface PostsOwner {
  readonly driver: Driver;
  readonly dialer: Dialer;
  /** A request has got no answer. */
  failed(id: number, error: unknown): Promise<void>;
}

const headerValue = (text: string): string =>
  /^(?!=\?base64\?)[!-~]([ -~]*[!-~])?$/.test(text) ? text : encodeSubject(text);

/** The arguments that a 2026-era tool's schema wants repeated in headers. */
function mirrored(schema: unknown, value: unknown): [string, string][] {
  if (!isObject(schema)) return [];
  const name = schema['x-mcp-header'];
  const isExact = typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
  if (typeof name === 'string' && (isExact || typeof value === 'string' || typeof value === 'boolean'))
    return [[`mcp-param-${name}`, headerValue(String(value))]];
  const properties = isObject(value) && isObject(schema.properties) ? Object.entries(schema.properties) : [];
  return properties.flatMap(([key, property]) => mirrored(property, (value as JsonObject)[key]));
}

function modernHeaders({ method, subject, tool, args }: RequestHead): Record<string, string> {
  return {
    'mcp-method': method,
    ...(subject !== undefined && { 'mcp-name': headerValue(subject) }),
    ...Object.fromEntries(mirrored(tool?.inputSchema, tool && args?.parse())),
  };
}

async function bodyOf(response: Response): Promise<Buffer> {
  const bytes = Buffer.from(await response.arrayBuffer());
  return bytes.subarray(bytes.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0);
}

export class Posts implements Wire {
  private readonly open = new Map<number | symbol, { stop: AbortController; done: Promise<void> }>();

  constructor(
    private readonly server: LinkOwner,
    private readonly owner: PostsOwner,
  ) {}

  send(text: Text, request?: RequestHead): void {
    void this.post(text, request);
  }

  cancel(id: number, notice: string): void {
    const drop = (): void => this.open.get(id)?.stop.abort();
    // In the 2026 era, closing the stream is the notice.
    if (this.owner.dialer.session?.envelope) drop();
    else void this.post(notice, undefined).then(drop);
  }

  whenDone(): Promise<unknown> {
    return Promise.all(Array.from(this.open.values(), ({ done }) => done));
  }

  stop(): void {
    for (const { stop } of this.open.values()) stop.abort();
  }

  private post(text: Text, request: RequestHead | undefined): Promise<void> {
    const key = request?.id ?? Symbol();
    const stop = new AbortController();
    // A server that hangs must not collect the requests that nobody waits for.
    const isAwaited = (): boolean => request !== undefined && this.owner.driver.isAwaited(request.id);
    const patience = setTimeout(() => isAwaited() || stop.abort(), this.server.hub.limits.callTimeoutMs);
    const done = this.exchange(text, request, stop.signal)
      .catch((error: unknown) => (isAwaited() ? this.owner.failed(request!.id, error) : undefined))
      .finally(() => {
        clearTimeout(patience);
        this.open.delete(key);
        stop.abort();
      });
    patience.unref();
    this.open.set(key, { stop, done });
    return done;
  }

  private async exchange(body: Text, request: RequestHead | undefined, signal: AbortSignal): Promise<void> {
    const { dialer, driver } = this.owner;
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(request && dialer.session?.envelope && modernHeaders(request)),
    };
    let response = await dialer.request({ method: 'POST', headers, body: body as BodyInit, signal });
    if (!request) return;
    const { id } = request;
    const position: Position = { retryMs: RESUME_MS };
    for (;;) {
      response = limitMessages(response, this.server.hub.limits.maxMessageBytes, () =>
        driver.fail(id, tooLarge(this.server)),
      );
      if (!response.ok) return this.refused(id, response);
      // The answer then comes on the connection's own stream.
      if (dialer.isSse || response.status === 202) return;
      if (!isEventStream(response)) return this.readBody(id, await bodyOf(response));
      await this.readStream(id, response, position).catch(() => {});
      if (!driver.isAwaited(id)) return;
      if (!position.lastEventId) throw new Error('The connection was cut before a valid answer came.');
      response = await this.resume(position, signal);
    }
  }

  /** The request has run by now, so no failure here may look like a refusal of it. */
  private async resume(position: Position, signal: AbortSignal): Promise<Response> {
    const headers = { accept: 'text/event-stream', 'last-event-id': position.lastEventId! };
    for (let pauseMs = position.retryMs; ; pauseMs = Math.max(pauseMs, RESUME_MS)) {
      await delay(pauseMs, undefined, { signal });
      const response = await this.owner.dialer.request({ method: 'GET', headers, signal }).catch(() => {});
      if (response?.ok && isEventStream(response)) return response;
      await response?.body?.cancel();
      if (response && response.status < 500)
        throw new Error('The connection was cut before a valid answer came.');
    }
  }

  private async refused(id: number, response: Response): Promise<void> {
    const { status, statusText } = response;
    const text = await response.text().catch(() => '');
    const { error, scope } = extractWWWAuthenticateParams(response);
    if (status === 403 && error === 'insufficient_scope')
      throw new InsufficientScopeError({ requiredScope: scope });
    // The 2026 era gives some of its errors this status.
    const answer = status === 400 && this.owner.dialer.session?.envelope ? parseJson(text) : undefined;
    if (isObject(answer) && answer.id === id && answer.error)
      return void this.owner.driver.receive({ id, error: answer.error }, 0);
    const message =
      status < 400 ? `Redirect (HTTP ${status}) not followed; correct its URL` : `HTTP ${status}`;
    throw new SdkHttpError(SdkErrorCode.ClientHttpNotImplemented, message, { status, statusText, text });
  }

  private readBody(id: number, body: Buffer): void {
    let isStray = false;
    readMessages(body, (message, depth) => {
      if (message.method === undefined && !message.error && idNumber(message.id) !== id) isStray = true;
      else this.take(id, message, depth);
    });
    if (!isStray) throw new NotMcp();
    this.take(id, { error: { message: 'It answered another request than the one it was sent.' } }, 0);
  }

  private async readStream(id: number, response: Response, position: Position): Promise<void> {
    const events = createParser({
      onRetry: (retryMs) => (position.retryMs = retryMs),
      onEvent: ({ id: eventId, event = 'message', data }) => {
        if (eventId) position.lastEventId = eventId;
        if (event === 'message')
          readMessages(Buffer.from(data), (message, depth) => this.take(id, message, depth));
      },
    });
    const decoder = new TextDecoder();
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      events.feed(decoder.decode(chunk, { stream: true }));
      // A stream that ends by itself leaves its connection fit for the next request.
      if (!this.owner.driver.isAwaited(id))
        setTimeout(() => this.open.get(id)?.stop.abort(), RESUME_MS).unref();
    }
  }

  /** An error in the response to a request is that request's, whatever id it carries. */
  private take(id: number, message: RawMessage, depth: number): void {
    const { driver, dialer } = this.owner;
    const isAnswer = message.method === undefined;
    if (isAnswer && message.error) driver.receive({ id, error: message.error }, 0);
    else if (isAnswer && (!message.result || 'error' in message)) return;
    else if (!driver.receive(message, depth, id)) passToSdk(dialer.transport, message);
  }
}
