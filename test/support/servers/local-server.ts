import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Scope } from '../hub.js';

export function sendJson(response: ServerResponse, status: number, body: unknown, headers: object = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

/** An HTTP server on loopback that can go down, and come back on the same port. */
export abstract class LocalServer {
  private port = 0;
  private readonly server = createServer((request, response) => {
    text(request)
      .then((body) => this.serve(request, body, response))
      .catch(() => response.destroy());
  });

  constructor(scope: Scope) {
    scope.teardown(() => this.down());
  }

  get origin() {
    return `http://127.0.0.1:${this.port}`;
  }

  async up() {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
    return this;
  }

  down() {
    this.server.close();
    this.server.closeAllConnections();
  }

  protected abstract serve(request: IncomingMessage, body: string, response: ServerResponse): unknown;
}
