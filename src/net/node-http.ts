import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HttpExchange, RequestHead } from './http.js';

export function readHead(request: IncomingMessage): RequestHead {
  return {
    method: request.method ?? '',
    path: request.url?.split('?', 1)[0] ?? '',
    peerAddress: request.socket.remoteAddress ?? '',
    // Only Set-Cookie is ever an array, and no request has it.
    headers: request.headers as RequestHead['headers'],
  };
}

export function nodeExchange(request: IncomingMessage, response: ServerResponse): HttpExchange {
  return {
    head: readHead(request),
    respond: (status, headers, body) => void response.writeHead(status, headers).end(body),
  };
}
