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

const NO_BYTES = Buffer.alloc(0);

export function nodeExchange(request: IncomingMessage, response: ServerResponse): HttpExchange {
  let isClosed = false;
  const exchange: HttpExchange = {
    head: readHead(request),
    onClose: undefined,
    read(onChunk) {
      request.on('data', (chunk: Buffer) => onChunk(chunk, false)).on('end', () => onChunk(NO_BYTES, true));
    },
    respond(status, headers, body) {
      response.writeHead(status, { ...headers, 'content-length': Buffer.byteLength(body) }).end(body);
    },
    open(status, headers, length, onDrained) {
      response.writeHead(status, length === undefined ? headers : { ...headers, 'content-length': length });
      response.on('drain', onDrained);
      return {
        // Node gathers the writes of one turn by itself.
        batch: (writeAll) => writeAll(),
        write: (data) => response.write(data),
        end: () => void response.end(),
      };
    },
    cut: () => void request.socket.destroy(),
  };

  function close(): void {
    if (isClosed) return;
    isClosed = true;
    request.socket.off('close', close);
    exchange.onClose?.();
  }
  response.on('close', close);
  // A pipelined response that waits for its turn hears nothing of a lost connection.
  if (!response.socket) request.socket.setMaxListeners(0).on('close', close);
  return exchange;
}
