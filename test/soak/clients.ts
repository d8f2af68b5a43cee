// A bare client for each door. None shares code with the product.
import { once } from 'node:events';
import { Agent, request, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { text as readAll } from 'node:stream/consumers';
import WebSocket from 'ws';
import { Command, type TestHub } from '../support/hub.js';
import type { Job } from './work.js';

export const DOORS = ['websocket', 'mcp-2025', 'mcp-2026', 'stdio-bridge'] as const;
export type Door = (typeof DOORS)[number];

/** `code` is the hub's where the door tells it, or `DROPPED` when the connection ended first. */
export type Ending = { value: unknown } | { code?: string; message: string };

export interface Client {
  /** A job that hangs is given up by the client: by a timeout, a cancel or hanging up. */
  call(name: string, job: Job): Promise<Ending>;
  /** Cuts the connection with no goodbye. */
  drop(): void;
  readonly sessionId?: string;
}

type Complain = (problem: string) => void;

const DROPPED: Ending = { code: 'DROPPED', message: 'The connection ended.' };
const GIVE_UP_MS = 30;
const capabilities = { elicitation: {} };
const HELLO = { protocolVersion: '2025-11-25', capabilities, clientInfo: { name: 'soak', version: '1' } };
const INITIALIZE = { jsonrpc: '2.0', id: 'hello', method: 'initialize', params: HELLO };
const INITIALIZED = { jsonrpc: '2.0', method: 'notifications/initialized' };

const unwrapped = (result: any): unknown => (result?.content ? JSON.parse(result.content[0].text) : result);

/** A job's question is its key, and the answer repeats it. */
const answerTo = ({ params }: any) => ({ action: 'accept', content: { key: params.message } });

function mcpEnding({ result, error }: any): Ending {
  if (error) return { message: error.message };
  return result.isError ? { message: result.content[0].text } : { value: unwrapped(result) };
}

/** Calls that share a connection. An ending that nobody waits for is a second one, or another's. */
class Waiters {
  private readonly byId = new Map<string, (ending: Ending) => void>();
  private isClosed = false;

  constructor(private readonly complain: Complain) {}

  wait(id: string): Promise<Ending> {
    return new Promise((resolve) => (this.isClosed ? resolve(DROPPED) : this.byId.set(id, resolve)));
  }

  answer(question: any) {
    const { message } = question.params;
    if (!this.byId.has(message) && !this.isClosed)
      this.complain(`The question of ${message}, another's call.`);
    return answerTo(question);
  }

  end(id: string, ending: Ending) {
    this.byId.get(id)?.(ending);
    if (!this.byId.delete(id) && !this.isClosed) this.complain(`An ending for ${id}, which is not running.`);
  }

  close() {
    this.isClosed = true;
    for (const id of this.byId.keys()) this.end(id, DROPPED);
  }
}

/** A member's socket that hears only `events`. */
export async function openSocket(hub: TestHub, events: string[] = []) {
  const socket = new WebSocket(hub.url, { headers: { authorization: `Bearer ${hub.token}` }, maxPayload: 0 });
  const send = (type: string, data: object) => socket.send(JSON.stringify({ type, data }));
  socket.on('error', () => {}).on('open', () => send('subscribe', { events }));
  await new Promise<void>((resolve, reject) => {
    const listen = (frame: Buffer) => {
      if (JSON.parse(frame.toString()).type !== 'subscribed') return;
      socket.off('message', listen);
      resolve();
    };
    socket.on('message', listen).once('close', (code) => reject(new Error(`Closed with ${code}.`)));
  });
  return { socket, send };
}

async function webSocketClient(hub: TestHub, complain: Complain): Promise<Client> {
  const { socket, send } = await openSocket(hub);
  const waiters = new Waiters(complain);
  let hangs = 0;
  socket.on('close', () => waiters.close());
  socket.on('message', (frame: Buffer) => {
    const { type, data } = JSON.parse(frame.toString());
    if (type === 'tool_execution_completed') waiters.end(data.executionId, { value: unwrapped(data.result) });
    else if (type === 'tool_execution_failed') waiters.end(data.executionId, data.error);
    else if (type === 'input_request') send('input_response', { ...data, result: waiters.answer(data) });
    else if (type !== 'tool_execution_status' && type !== 'input_cancelled')
      complain(`Unexpected: ${frame.toString().slice(0, 200)}`);
  });
  return {
    call(name, job) {
      const way = job.plan === 'hang' && (hangs++ % 2 ? 'timeout' : 'cancel');
      const timeoutMs = way === 'timeout' ? GIVE_UP_MS : undefined;
      send('execute_tool', { executionId: job.key, name, args: job, timeoutMs, canAsk: ['elicitation'] });
      if (way === 'cancel') send('cancel_execution', { executionId: job.key });
      return waiters.wait(job.key);
    },
    drop: () => socket.terminate(),
  };
}

function toolCall(name: string, job: Job, _meta?: object, more?: object) {
  return {
    jsonrpc: '2.0',
    id: job.key,
    method: 'tools/call',
    params: { name, arguments: job, _meta, ...more },
  };
}

/** A POST of `message` to /mcp, or a GET without one. */
export function askMcp(hub: TestHub, headers: object, message?: object, options: object = {}) {
  const common = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  return new Promise<IncomingMessage>((resolve, reject) => {
    const method = message ? 'POST' : 'GET';
    request(`${hub.httpUrl}/mcp`, { method, headers: { ...common, ...headers }, ...options }, resolve)
      .on('error', reject)
      .end(message && JSON.stringify(message));
  });
}

/** Opens a session and its stream of notices, which keeps it from going idle. */
export async function openSession(hub: TestHub, agent: Agent) {
  const authorization = `Bearer ${hub.token}`;
  const hello = await askMcp(hub, { authorization }, INITIALIZE, { agent });
  const body = await readAll(hello);
  if (hello.statusCode !== 200) throw new Error(`${hello.statusCode} ${body}`);
  const headers = { authorization, 'mcp-session-id': String(hello.headers['mcp-session-id']) };
  (await askMcp(hub, headers, undefined, { agent })).on('error', () => {}).resume();
  (await askMcp(hub, headers, INITIALIZED, { agent })).resume();
  return headers;
}

async function httpClient(hub: TestHub, hasSession: boolean): Promise<Client> {
  const agent = new Agent({ keepAlive: true, timeout: 2000 });
  const session = hasSession ? await openSession(hub, agent) : undefined;
  const version = '2026-07-28';
  const stateless = {
    authorization: `Bearer ${hub.token}`,
    'mcp-protocol-version': version,
    'mcp-method': 'tools/call',
  };
  const meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': capabilities,
  };
  /** Answers the questions on the way. */
  async function repliesTo(name: string, job: Job, signal?: AbortSignal, more?: object): Promise<any[]> {
    const headers = session ?? { ...stateless, 'mcp-name': name };
    const response = await askMcp(hub, headers, toolCall(name, job, session ? undefined : meta, more), {
      agent,
      signal,
    });
    const replies: any[] = [];
    let unread = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const events = (unread + chunk).split('\n\n');
      unread = events.pop()!;
      for (const text of events.flatMap((event) => event.match(/(?<=^data: ).*/gm) ?? [])) {
        const message = JSON.parse(text);
        if (message.method === undefined) replies.push(message);
        if (message.method !== 'elicitation/create') continue;
        const answer = { jsonrpc: '2.0', id: message.id, result: answerTo(message) };
        (await askMcp(hub, headers, answer, { agent })).resume();
      }
    }
    if (unread.startsWith('{')) replies.push(JSON.parse(unread));
    const { inputRequests, requestState } = replies[0]?.result ?? {};
    if (!inputRequests) return replies;
    const answers = Object.entries(inputRequests).map(([key, question]) => [key, answerTo(question)]);
    return repliesTo(name, job, signal, { inputResponses: Object.fromEntries(answers), requestState });
  }
  return {
    sessionId: session?.['mcp-session-id'],
    async call(name, job) {
      const signal = job.plan === 'hang' ? AbortSignal.timeout(GIVE_UP_MS) : undefined;
      const replies = await repliesTo(name, job, signal).catch(() => undefined);
      if (!replies) return signal?.aborted ? { code: 'CANCELLED', message: 'Hung up.' } : DROPPED;
      const isOwn = replies.length === 1 && replies[0].id === job.key;
      return isOwn
        ? mcpEnding(replies[0])
        : { code: 'BAD_REPLY', message: JSON.stringify(replies).slice(0, 200) };
    },
    drop: () => agent.destroy(),
  };
}

async function bridgeClient(hub: TestHub, complain: Complain): Promise<Client> {
  const { process: bridge, exited } = new Command(['stdio'], { env: { MCP_HUB_HOME: hub.home } });
  const waiters = new Waiters(complain);
  const cancelled = new Set<string>();
  const send = (message: object) => bridge.stdin!.write(`${JSON.stringify(message)}\n`);
  bridge.stdin!.on('error', () => {});
  void exited.then(() => waiters.close());
  const lines = createInterface({ input: bridge.stdout!.removeAllListeners('data') });
  send(INITIALIZE);
  await Promise.race([once(lines, 'line'), exited]);
  if (bridge.exitCode !== null) throw new Error('The stdio bridge did not start.');
  send(INITIALIZED);
  lines.on('line', (line) => {
    // A killed bridge may leave half a line.
    const message = bridge.killed ? {} : JSON.parse(line);
    if (message.method === 'elicitation/create')
      send({ jsonrpc: '2.0', id: message.id, result: waiters.answer(message) });
    else if (message.id !== undefined && !cancelled.delete(message.id))
      waiters.end(message.id, mcpEnding(message));
  });
  return {
    async call(name, job) {
      send(toolCall(name, job));
      if (job.plan !== 'hang') return waiters.wait(job.key);
      cancelled.add(job.key);
      send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: job.key } });
      return { code: 'CANCELLED', message: 'MCP does not answer a cancelled request.' };
    },
    drop: () => void bridge.kill('SIGKILL'),
  };
}

export function connect(door: Door, hub: TestHub, complain: Complain): Promise<Client> {
  if (door === 'websocket') return webSocketClient(hub, complain);
  return door === 'stdio-bridge' ? bridgeClient(hub, complain) : httpClient(hub, door === 'mcp-2025');
}
