import { STATUS_CODES } from 'node:http';
import type { HttpRequest, HttpResponse } from 'uWebSockets.js';
import type { Text } from '../../base/json/raw-json.js';
import type { BodyWire, HttpExchange, HttpHeaders, RequestHead } from './http.js';
import { UwsBody } from './uws-http-body.js';

export function readHead(response: HttpResponse, request: HttpRequest): RequestHead {
  const headers = Object.create(null) as Record<string, string>;
  request.forEach((name, value) => {
    headers[name] = name in headers ? `${headers[name]}, ${value}` : value;
  });
  const peerAddress = Buffer.from(response.getRemoteAddressAsText()).toString();
  return { method: request.getCaseSensitiveMethod(), path: request.getUrl(), peerAddress, headers };
}

class UwsExchange implements HttpExchange {
  readonly head: RequestHead;
  onClose: (() => void) | undefined = undefined;
  /** Any use of a response that has ended throws. */
  private isClosed = false;
  private body: UwsBody | undefined = undefined;

  constructor(
    private readonly response: HttpResponse,
    request: HttpRequest,
  ) {
    // A handler that neither answers nor sets this aborts the process.
    response.onAborted(() => this.close());
    this.head = readHead(response, request);
  }

  read(onChunk: (chunk: Buffer, isLast: boolean) => void): void {
    if (!this.isClosed) this.response.onData((chunk, isLast) => onChunk(Buffer.from(chunk), isLast));
  }

  respond(status: number, headers: HttpHeaders, body: Text): void {
    if (this.isClosed) return;
    this.response.cork(() => {
      this.writeHead(status, headers);
      // Given a length, version 20.51 would keep waiting for that many bytes.
      if (this.head.method === 'HEAD') this.response.endWithoutBody();
      else this.response.end(body);
    });
    this.close();
  }

  open(status: number, headers: HttpHeaders, length: number | undefined, onDrained: () => void): BodyWire {
    this.body = new UwsBody(this.response, length, {
      writeHead: () => this.writeHead(status, headers),
      drained: onDrained,
      ended: () => this.close(),
    });
    if (this.isClosed) this.body.stop();
    return this.body;
  }

  cut(): void {
    if (!this.isClosed) this.response.close();
  }

  private writeHead(status: number, headers: HttpHeaders): void {
    this.response.writeStatus(`${status} ${STATUS_CODES[status]}`);
    for (const name in headers) this.response.writeHeader(name, headers[name]!);
  }

  private close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.body?.stop();
    this.onClose?.();
  }
}

export function uwsExchange(response: HttpResponse, request: HttpRequest): HttpExchange {
  return new UwsExchange(response, request);
}
