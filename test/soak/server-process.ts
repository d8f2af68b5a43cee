// An MCP server with the soak's tool: on stdio, or with PORT set, over HTTP on loopback.
import { EventEmitter } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { MockCore, text, type Send } from '../support/servers/mock-core.js';
import { work, type Job } from './work.js';

const tools = [{ name: 'work', inputSchema: { type: 'object' } }];
const core = new MockCore({ tools, capabilities: { tools: { listChanged: true } } }, () => {});
const print = (message: object) =>
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const LIST_CHANGED = { method: 'notifications/tools/list_changed' };
let stormEndsAt = 0;
/** By the key of the job that asks: the way to its client, and the answers from there. */
const senders = new Map<string, Send>();
const answers = new EventEmitter();

core.extraTools.work = (job: Job) => {
  if (job.mischief === 'malformed ids') {
    for (const id of [{ toString: 1 }, [], null, true, -0.5, '__proto__']) {
      print({ id, result: {} });
      print({ id, error: { code: id, message: id } });
      print({ method: 'notifications/progress', params: { progressToken: id, progress: id } });
    }
  }
  if (job.mischief === 'notice storm') {
    stormEndsAt = Date.now() + 1000;
    for (let count = 0; count < 1000; count++) print(LIST_CHANGED);
  }
  const ask = (params: object) => {
    senders.get(job.key)!({ jsonrpc: '2.0', id: job.key, method: 'elicitation/create', params });
    senders.delete(job.key);
    return new Promise((resolve) => answers.once(job.key, resolve));
  };
  return work(job, { ask }).then(text, (error: Error) => ({ ...text(error.message), isError: true }));
};

function handle(message: any, send: Send) {
  if (message.method === 'tools/list' && Date.now() < stormEndsAt) print(LIST_CHANGED);
  if (message.method === undefined) return void answers.emit(message.id, message.result);
  if (message.params?.arguments?.plan === 'ask') senders.set(message.params.arguments.key, send);
  core.received.length = 0;
  void core.handle(message, send);
}

if (process.env.PORT) {
  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const send = (reply: object) => {
      if (!response.headersSent && !('method' in reply))
        return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`data: ${JSON.stringify(reply)}\n\n`);
      return 'method' in reply || response.end();
    };
    const answer = (message: any) => {
      if (message.id === undefined || message.method === undefined) response.writeHead(202).end();
      handle(message, send);
    };
    json(request).then(answer, () => response.destroy());
  });
  server.keepAliveTimeout = 600_000;
  server.listen(Number(process.env.PORT), '127.0.0.1');
} else {
  appendFileSync(process.env.PIDS!, `${process.pid}\n`);
  createInterface({ input: process.stdin }).on('line', (line) => handle(JSON.parse(line), print));
}
