import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Scope } from '../hub.js';
import { LocalServer, sendJson } from './local-server.js';
import { MockCore, type MockOptions } from './mock-core.js';

export interface HttpOptions extends MockOptions {
  /** The transport from before Streamable HTTP. */
  sse?: boolean;
  /** Offers no stream of notices, so a client learns of a restart only by asking. */
  noStream?: boolean;
}

const event = (message: object) => `event: message\ndata: ${JSON.stringify(message)}\n\n`;

/** The mock server behind a URL, in the test's own process. Start it with `await new MockHttp(t).up()`. */
export class MockHttp extends LocalServer {
  readonly core: MockCore;
  readonly requests: IncomingMessage[] = [];
  readonly bodies: string[] = [];
  readonly sessions = new Set<string>();
  /** The open streams of notices. */
  readonly streams = new Set<ServerResponse>();
  /** Responses to requests that are neither answered nor closed. */
  readonly waiting = new Set<ServerResponse>();
  /** Sees each request first, and returns something truthy if it has answered. */
  intercept: ((request: IncomingMessage, response: ServerResponse, message: any) => unknown) | undefined;

  constructor(
    scope: Scope,
    private readonly options: HttpOptions = {},
  ) {
    super(scope);
    this.core = new MockCore(options, (message) => this.announce(message));
  }

  get url() {
    return `${this.origin}/mcp`;
  }

  protected async serve(request: IncomingMessage, body: string, response: ServerResponse) {
    const message = body ? JSON.parse(body) : undefined;
    this.requests.push(request);
    this.bodies.push(body);
    if (this.intercept?.(request, response, message)) return;
    if (this.options.sse) return this.serveSse(request, message, response);

    const session = String(request.headers['mcp-session-id']);
    if (message?.method === 'initialize') {
      const id = randomUUID();
      this.sessions.add(id);
      response.setHeader('mcp-session-id', id);
    } else if (!this.options.modern && !this.sessions.has(session)) {
      return sendJson(response, session === 'undefined' ? 400 : 404, {
        error: { message: 'No such session' },
      });
    }
    if (request.method === 'DELETE') return sendJson(response, 200, this.sessions.delete(session));
    if (request.method === 'GET')
      return this.options.noStream ? response.writeHead(405).end() : this.openStream(response, this.streams);
    if (message.id === undefined) response.writeHead(202).end();
    else this.openStream(response, this.waiting);
    if (message.params?.name === 'cut') {
      this.core.received.push(message);
      return response.write(': bye\n\n', () => response.destroy());
    }
    await this.core.handle(message, (reply) =>
      'id' in reply ? response.end(event(reply)) : response.write(event(reply)),
    );
  }

  private async serveSse(request: IncomingMessage, message: unknown, response: ServerResponse) {
    if (request.method === 'GET')
      return this.openStream(response, this.streams).write('event: endpoint\ndata: /messages\n\n');
    if (request.url !== '/messages') return response.writeHead(405).end();
    response.writeHead(202).end();
    await this.core.handle(message, (reply) => this.announce(reply));
  }

  private openStream(response: ServerResponse, open: Set<ServerResponse>) {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
    open.add(response);
    return response.on('close', () => open.delete(response));
  }

  private announce(message: object) {
    for (const stream of this.streams) stream.write(event(message));
  }
}
