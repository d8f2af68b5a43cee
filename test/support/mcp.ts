// Clients of /mcp: the official ones, and a bare one that shares no code with the product.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as TransportV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Scope, TestHub } from './hub.js';

export const CLIENT_INFO = { name: 'test', version: '1' };
export const INITIALIZE = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: CLIENT_INFO };
export const STATELESS_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

export const OFFICIAL_CLIENTS = ['SDK 1.x', 'SDK 2.x', 'SDK 2.x in 2026-07-28'] as const;

export async function officialClient(
  scope: Scope,
  hub: TestHub,
  kind: string,
  options: object = {},
): Promise<any> {
  const url = new URL('/mcp', hub.httpUrl);
  const transportOptions = { requestInit: { headers: { authorization: `Bearer ${hub.token}` } } };
  const versionNegotiation = kind.includes('2026') ? { mode: { pin: '2026-07-28' } } : undefined;
  const [client, transport]: any[] =
    kind === 'SDK 1.x'
      ? [new ClientV1(CLIENT_INFO, options), new TransportV1(url, transportOptions)]
      : [
          new Client(CLIENT_INFO, { versionNegotiation, ...options }),
          new StreamableHTTPClientTransport(url, transportOptions),
        ];
  scope.teardown(() => client.close());
  await client.connect(transport);
  return client;
}

/** The JSON-RPC messages in a response body of either kind. */
export function messagesIn(body: string): any[] {
  if (body.startsWith('{')) return [JSON.parse(body)];
  const lines = body.split('\n').slice(0, -1);
  return lines.filter((line) => line.startsWith('data: ')).map((line) => JSON.parse(line.slice(6)));
}

export class BareClient {
  headers: Record<string, string>;
  private readonly leaving = new AbortController();

  constructor(
    scope: Scope,
    private readonly hub: TestHub,
  ) {
    this.headers = {
      authorization: `Bearer ${hub.token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    };
    scope.teardown(() => this.leave());
  }

  async initialize() {
    const { headers } = await this.post({ id: 0, method: 'initialize', params: INITIALIZE });
    this.headers['mcp-session-id'] = headers.get('mcp-session-id')!;
    return this;
  }

  fetch(method: string, body?: BodyInit, headers: object = {}) {
    const init = { method, body, headers: { ...this.headers, ...headers }, signal: this.leaving.signal };
    return fetch(`${this.hub.httpUrl}/mcp`, { ...init, duplex: 'half' } as RequestInit);
  }

  async post(message: object | string, headers: object = {}) {
    const body = typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message });
    const response = await this.fetch('POST', body, headers);
    const text = await response.text();
    const messages = messagesIn(text);
    return { status: response.status, headers: response.headers, text, messages, ...messages.at(-1) };
  }

  call(name: string, args: unknown = {}, id: string | number = 1, _meta?: object) {
    return this.post({ id, method: 'tools/call', params: { name, arguments: args, _meta } });
  }

  async ping(): Promise<number> {
    return (await this.post({ id: 'ping', method: 'ping' })).status;
  }

  /** Opens the session's stream. `text` grows as it arrives. */
  async listen() {
    const { body } = await this.fetch('GET');
    const stream = { text: '', hasEnded: false };
    const sink = new WritableStream<string>({ write: (text) => void (stream.text += text) });
    const end = () => (stream.hasEnded = true);
    body!.pipeThrough(new TextDecoderStream()).pipeTo(sink).then(end, end);
    return stream;
  }

  leave() {
    this.leaving.abort();
  }
}

export const openSession = (scope: Scope, hub: TestHub) => new BareClient(scope, hub).initialize();
