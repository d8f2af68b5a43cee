// The hub's WebSocket protocol as a competent user of `ws` would write it, with no validation, log or access
// control: parse, look up, a timer a call, and each broadcast serialised once, and only if someone takes it.
import { WebSocketServer, type WebSocket } from 'ws';

const EVENTS = [
  'tool_execution_started',
  'tool_execution_status',
  'tool_execution_completed',
  'tool_execution_failed',
];
const subscribers = new Map(EVENTS.map((type) => [type, new Set<WebSocket>()]));
const providers = new Map<string, WebSocket>();
const pending = new Map<string, { caller: WebSocket; timer: NodeJS.Timeout }>();

const send = (socket: WebSocket, type: string, data: object) => socket.send(JSON.stringify({ type, data }));

function broadcast(type: string, data: object, caller?: WebSocket) {
  const audience = subscribers.get(type)!;
  if (!caller && audience.size === 0) return;
  const text = JSON.stringify({ type, data });
  caller?.send(text);
  for (const socket of audience) if (socket !== caller) socket.send(text);
}

function subscribe(socket: WebSocket, events: string[]) {
  for (const [type, audience] of subscribers) {
    if (events.includes(type)) audience.add(socket);
    else audience.delete(socket);
  }
}

function settle(executionId: string, ending: { result?: unknown; error?: object }) {
  const call = pending.get(executionId);
  if (!call) return;
  pending.delete(executionId);
  clearTimeout(call.timer);
  const type = ending.error ? 'tool_execution_failed' : 'tool_execution_completed';
  broadcast(type, { executionId, ...ending }, call.caller);
  const status = ending.error ? 'failed' : 'success';
  broadcast('tool_execution_status', { executionId, status, message: 'Finished' });
}

function execute(caller: WebSocket, { executionId, name, args }: any) {
  const provider = providers.get(name);
  if (!provider)
    return send(caller, 'tool_execution_failed', { executionId, error: { code: 'TOOL_NOT_FOUND' } });
  const timer = setTimeout(() => settle(executionId, { error: { code: 'TIMEOUT' } }), 60_000);
  pending.set(executionId, { caller, timer });
  broadcast('tool_execution_started', { executionId, name, args });
  broadcast('tool_execution_status', { executionId, status: 'running', message: 'Running' });
  send(provider, 'execute_tool', { executionId, name, args });
}

new WebSocketServer({ host: '127.0.0.1', port: Number(process.argv[2]) }).on('connection', (socket) => {
  subscribe(socket, EVENTS);
  send(socket, 'welcome', { version: 'baseline' });
  socket.on('close', () => subscribe(socket, []));
  socket.on('error', console.error);
  socket.on('message', (bytes: Buffer) => {
    const { type, data } = JSON.parse(bytes.toString());
    switch (type) {
      case 'execute_tool':
        return execute(socket, data);
      case 'tool_execution_completed':
        return settle(data.executionId, { result: data.result });
      case 'tool_execution_failed':
        return settle(data.executionId, { error: data.error });
      case 'register_tool':
        providers.set(data.name, socket);
        return send(socket, 'tool_registered', data);
      case 'subscribe':
        subscribe(socket, data.events);
        return send(socket, 'subscribed', data);
    }
  });
});
