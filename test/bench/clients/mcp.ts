// Bare MCP clients, one for each transport. The SDK's would cost more than the gateways that they load.
import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Pool } from 'undici';
import type { Scope } from '../../support/hub.js';
import { expectReply } from '../payloads.js';
import { AUTHORIZATION } from '../programs/launch.js';
import { gatherWrites } from './gathered.js';
import { Replies } from './replies.js';

export interface McpClient {
  /** Resolves to the result, or to the error. `fields` is JSON for the inside of `params`. */
  request(method: string, fields?: string, name?: string): Promise<any>;
}

type Headers = Record<string, string>;
/** Resolves to the reply. A notification has no `id`. */
type Exchange = (message: string, id?: number) => Promise<any>;

const CLIENT_INFO = { name: 'benchmark', version: '1' };
const VERSION_2025 = '2025-06-18';
const VERSION_2026 = '2026-07-28';
const fieldsOf = (params: object) => JSON.stringify(params).slice(1, -1);

let nextId = 1;

async function request(exchange: Exchange, method: string, fields = '') {
  const id = nextId++;
  const reply = await exchange(`{"jsonrpc":"2.0","id":${id},"method":"${method}","params":{${fields}}}`, id);
  expectReply(reply.id === id, reply);
  return reply.result ?? reply.error;
}

async function initialize(exchange: Exchange): Promise<McpClient> {
  const hello = { protocolVersion: VERSION_2025, capabilities: {}, clientInfo: CLIENT_INFO };
  const result = await request(exchange, 'initialize', fieldsOf(hello));
  expectReply('serverInfo' in result, result);
  await exchange('{"jsonrpc":"2.0","method":"notifications/initialized"}');
  return { request: (method, fields) => request(exchange, method, fields) };
}

function openPool(scope: Scope, port: number) {
  const pool = new Pool(`http://127.0.0.1:${port}`);
  scope.teardown(() => pool.destroy());
  return pool;
}

const postHeaders = (): Headers => ({
  ...AUTHORIZATION,
  'content-type': 'application/json',
  accept: 'application/json, text/event-stream',
});

function post(pool: Pool, path: string, headers: Headers, body: string) {
  return new Promise<{ text: string; session: unknown }>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let status = 0;
    let session: unknown;
    pool.dispatch(
      { method: 'POST', path, headers, body },
      {
        onRequestStart() {},
        onResponseStart(_controller, statusCode, received) {
          status = statusCode;
          session = received['mcp-session-id'];
        },
        onResponseData: (_controller, chunk) => void chunks.push(chunk),
        onResponseEnd() {
          const text = Buffer.concat(chunks).toString();
          if (status < 300) resolve({ text, session });
          else reject(new Error(`HTTP ${status}: ${text.slice(0, 300)}`));
        },
        onResponseError: (_controller, error) => reject(error),
      },
    );
  });
}

/** A body is JSON, or a stream of events whose last is the reply. */
function replyIn(text: string) {
  if (text.startsWith('{')) return JSON.parse(text);
  const line = text.split('\n').findLast((candidate) => candidate.startsWith('data:'));
  expectReply(line !== undefined, text);
  return JSON.parse(line!.slice('data:'.length));
}

export async function connectStreamable(scope: Scope, port: number): Promise<McpClient> {
  const pool = openPool(scope, port);
  const headers = postHeaders();
  return initialize(async (message, id) => {
    const { text, session } = await post(pool, '/mcp', headers, message);
    if (typeof session === 'string') headers['mcp-session-id'] = session;
    headers['mcp-protocol-version'] = VERSION_2025;
    return id && replyIn(text);
  });
}

export async function connect2026(scope: Scope, port: number): Promise<McpClient> {
  const pool = openPool(scope, port);
  const meta = fieldsOf({
    _meta: {
      'io.modelcontextprotocol/protocolVersion': VERSION_2026,
      'io.modelcontextprotocol/clientInfo': CLIENT_INFO,
      'io.modelcontextprotocol/clientCapabilities': {},
    },
  });
  return {
    request(method, fields, name) {
      const headers: Headers = {
        ...postHeaders(),
        'mcp-protocol-version': VERSION_2026,
        'mcp-method': method,
      };
      if (name) headers['mcp-name'] = name;
      const exchange: Exchange = async (message) =>
        replyIn((await post(pool, '/mcp', headers, message)).text);
      return request(exchange, method, fields ? `${fields},${meta}` : meta);
    },
  };
}

function deliver(replies: Replies, json: string) {
  const message = JSON.parse(json);
  if (!message.method) replies.deliver(message.id, message);
}

export async function connectSse(scope: Scope, port: number): Promise<McpClient> {
  const pool = openPool(scope, port);
  const replies = new Replies();
  const { body, statusCode } = await pool.request({ method: 'GET', path: '/mcp', bodyTimeout: 0 });
  const lines = createInterface(body).on('error', (error) => replies.fail(error));
  expectReply(statusCode === 200, statusCode);
  lines.on('line', (line) => {
    if (line.startsWith('data: /')) replies.deliver('endpoint', line.slice('data: '.length));
    else if (line.startsWith('data: ')) deliver(replies, line.slice('data: '.length));
  });
  const endpoint = await replies.expect('endpoint');
  const headers = postHeaders();
  return initialize(async (message, id) => {
    const [reply] = await Promise.all([id && replies.expect(id), post(pool, endpoint, headers, message)]);
    return reply;
  });
}

export function connectStdio(child: ChildProcess): Promise<McpClient> {
  const replies = new Replies();
  createInterface(child.stdout!).on('line', (line) => deliver(replies, line));
  child.stdin!.on('error', (error) => replies.fail(error));
  child.on('exit', (status) => replies.fail(new Error(`The bridge exited with status ${status}.`)));
  return initialize(async (message, id) => {
    gatherWrites(child.stdin!);
    child.stdin!.write(`${message}\n`);
    return id && replies.expect(id);
  });
}

export const callTool = (client: McpClient, name: string, argsJson: string) =>
  client.request('tools/call', `"name":"${name}","arguments":${argsJson}`, name);
