import { STATUS_CODES } from 'node:http';
import type { HttpRequest, HttpResponse } from 'uWebSockets.js';
import type { HttpExchange, RequestHead } from './http.js';

export function readHead(response: HttpResponse, request: HttpRequest): RequestHead {
  const headers = Object.create(null) as Record<string, string>;
  request.forEach((name, value) => {
    headers[name] = name in headers ? `${headers[name]}, ${value}` : value;
  });
  const peerAddress = Buffer.from(response.getRemoteAddressAsText()).toString();
  return { method: request.getCaseSensitiveMethod(), path: request.getUrl(), peerAddress, headers };
}

export function uwsExchange(response: HttpResponse, request: HttpRequest): HttpExchange {
  let isAborted = false;
  // A handler that neither answers nor sets this aborts the process.
  response.onAborted(() => (isAborted = true));
  return {
    head: readHead(response, request),
    respond(status, headers, body) {
      if (isAborted) return;
      response.cork(() => {
        response.writeStatus(`${status} ${STATUS_CODES[status]}`);
        for (const [name, value] of Object.entries(headers)) response.writeHeader(name, value);
        response.end(body);
      });
    },
  };
}
