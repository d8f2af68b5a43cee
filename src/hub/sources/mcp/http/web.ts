// How the hub makes HTTP requests, and how much of an answer it reads.
import type { FetchLike } from '@modelcontextprotocol/client';
import { createParser } from 'eventsource-parser';
import { Agent, EnvHttpProxyAgent, fetch, type Dispatcher, type RequestInit } from 'undici';
import { isLoopbackUrl } from '../../../../base/platform/loopback.js';
import { readMessages, type RawMessage } from '../driver/wire.js';

/** By default a request ends after five silent minutes. Here the hub's own deadlines rule. */
const NO_TIMEOUTS = { headersTimeout: 0, bodyTimeout: 0 };
const SIGN_IN_TIMEOUT_MS = 30_000;

const direct = new Agent(NO_TIMEOUTS);
let proxied: Dispatcher | undefined;

/** Honours HTTPS_PROXY and its kin, except for this computer, which no proxy can reach. */
export const webFetch: FetchLike = async (url, init) => {
  const dispatcher = isLoopbackUrl(String(url)) ? direct : (proxied ??= new EnvHttpProxyAgent(NO_TIMEOUTS));
  const response = await fetch(url, { ...(init as RequestInit), dispatcher });
  // The SDK tests for Node's own class.
  const { status, statusText, headers } = response;
  return new Response(response.body as ReadableStream | null, { status, statusText, headers: [...headers] });
};

/** For a sign-in service, which gets none of the server's configured headers. */
export const signInFetch: FetchLike = (url, init) => {
  const signals = [AbortSignal.timeout(SIGN_IN_TIMEOUT_MS), ...(init?.signal ? [init.signal] : [])];
  return webFetch(url, { ...init, signal: AbortSignal.any(signals) });
};

/** An event ends with an empty line. */
const EVENT_ENDS = ['\n\n', '\n\r\n', '\r\r'];

export const isEventStream = ({ headers }: Response): boolean =>
  /^text\/event-stream/i.test(headers.get('content-type') ?? '');

/** Cuts a response off once one message in it passes the limit: the body, or one event of a stream. */
export function limitMessages(response: Response, maxBytes: number, onOversize: () => void): Response {
  if (!response.body) return response;
  const isStream = isEventStream(response);
  let size = 0;
  let carried = Buffer.alloc(0);
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const bytes = isStream ? Buffer.concat([carried, chunk]) : Buffer.alloc(0);
      const firstEnd = Math.min(...EVENT_ENDS.map((end) => bytes.indexOf(end)).filter((at) => at >= 0));
      if (size + Math.min(firstEnd, chunk.length) > maxBytes) {
        onOversize();
        return controller.error(new Error('A message is over limits.maxMessageBytes.'));
      }
      const lastEnd = Math.max(...EVENT_ENDS.map((end) => bytes.lastIndexOf(end)));
      size = lastEnd < 0 ? size + chunk.length : bytes.length - lastEnd;
      carried = bytes.subarray(-2);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter), response);
}

/** Reads each message of a response before the SDK does. The SDK gets no event for which `take` says true. */
export function intercept(
  response: Response,
  take: (message: RawMessage, depth: number) => boolean,
): Response {
  if (!response.body) return response;
  const isTaken = (text: string): boolean => {
    let isAny = false;
    readMessages(Buffer.from(text), (message, depth) => (isAny = take(message, depth) || isAny));
    return isAny;
  };
  let text = '';
  const events =
    isEventStream(response) &&
    createParser({
      onRetry: (retryMs) => (text += `retry: ${retryMs}\n`),
      onEvent({ id, event = 'message', data }) {
        // Even of a taken event the SDK needs the id, to resume after it.
        const rest =
          event === 'message' && isTaken(data)
            ? 'taken\ndata: -'
            : `${event}\ndata: ${data.replaceAll('\n', '\ndata: ')}`;
        text += `${id === undefined ? '' : `id: ${id}\n`}event: ${rest}\n\n`;
      },
    });
  const decoder = new TextDecoder();
  const reader = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      const decoded = decoder.decode(chunk, { stream: true });
      if (!events) return ((text += decoded), controller.enqueue(chunk));
      events.feed(decoded);
      if (text) controller.enqueue(Buffer.from(text));
      text = '';
    },
    flush() {
      if (!events) isTaken(text);
    },
  });
  return new Response(response.body.pipeThrough(reader), response);
}
