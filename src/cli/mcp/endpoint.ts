// The hub's /mcp as the commands reach it.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { INSTANCE_HEADER, INSTANCE_VARIABLE } from '../../access/own-upstream.js';
import { LineSplitter } from '../../text/line-splitter.js';
import { HubNotRunning, locateHub } from '../connect.js';
import type { ClientOptions } from '../options.js';

export interface EndpointRequest {
  readonly method: 'GET' | 'POST' | 'DELETE';
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: Buffer | string;
  readonly signal: AbortSignal;
}

const EVENT_PREFIX = 'data: ';

export function locateEndpoint(options: ClientOptions): { url: URL; authorization: string | undefined } {
  const { url: webSocketUrl, token } = locateHub(options);
  const url = new URL(webSocketUrl.replace(/^ws/i, 'http'));
  url.pathname = url.pathname.replace(/(\/mcp)?\/?$/, '/mcp');
  return { url, authorization: token && `Bearer ${token}` };
}

/** Rejects with `HubNotRunning` only if nothing was sent, so that sending again runs nothing twice. */
export function send(options: ClientOptions, request: EndpointRequest): Promise<IncomingMessage> {
  const { url, authorization } = locateEndpoint(options);
  const headers = Object.entries({
    authorization,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    [INSTANCE_HEADER]: process.env[INSTANCE_VARIABLE],
    ...request.headers,
  }).filter(([, value]) => value !== undefined);
  const { method, signal, body } = request;
  return new Promise((resolve, reject) => {
    let hasConnected = false;
    // A connection of its own: on a kept one, a failure would not show whether the request had arrived.
    const settings = { method, signal, headers: Object.fromEntries(headers), agent: false };
    (url.protocol === 'https:' ? httpsRequest : httpRequest)(url, settings, resolve)
      .on('socket', (socket) => socket.once('connect', () => (hasConnected = true)))
      .on('error', (error) =>
        reject(hasConnected ? error : new HubNotRunning(`nothing answers at ${url.href}`)),
      )
      .setHeader('connection', 'keep-alive')
      .end(body);
  });
}

/** The JSON-RPC messages of a response, each on one line. The hub writes each event's data as one line. */
export async function* messagesOf(response: IncomingMessage): AsyncGenerator<Buffer> {
  const contentType = response.headers['content-type'] ?? '';
  if (contentType.startsWith('application/json')) {
    // In JSON a line break can only be white space.
    const body = Buffer.concat((await response.toArray()) as Buffer[]);
    for (const lineBreak of '\r\n') {
      for (let at = body.indexOf(lineBreak); at !== -1; at = body.indexOf(lineBreak, at)) body.write(' ', at);
    }
    yield body;
  } else if (contentType.startsWith('text/event-stream')) {
    const lines: Buffer[] = [];
    const splitter = new LineSplitter(Infinity, { line: (line) => lines.push(line), oversize() {} });
    for await (const chunk of response) {
      splitter.push(chunk as Buffer);
      for (const line of lines.splice(0)) {
        if (line.toString('latin1', 0, EVENT_PREFIX.length) === EVENT_PREFIX)
          yield line.subarray(EVENT_PREFIX.length);
      }
    }
  } else {
    response.destroy();
    throw new Error(`the answer had status ${response.statusCode} and was not MCP`);
  }
}
