// An MCP server with the soak's tool: on stdio, or with PORT set, over HTTP on loopback.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { MockCore, text, type Send } from '../support/servers/mock-core.js';
import { work, type Job } from './work.js';

const tools = [{ name: 'work', inputSchema: { type: 'object' } }];
const core = new MockCore({ tools, capabilities: { tools: {} } }, () => {});
core.extraTools.work = (job: Job) =>
  work(job).then(text, (error: Error) => ({ ...text(error.message), isError: true }));

function handle(message: unknown, send: Send) {
  core.received.length = 0;
  void core.handle(message, send);
}

if (process.env.PORT) {
  const server = createServer((request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const answer = (message: any) =>
      message.id === undefined
        ? response.writeHead(202).end()
        : handle(message, (reply) =>
            response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply)),
          );
    json(request).then(answer, () => response.destroy());
  });
  server.keepAliveTimeout = 600_000;
  server.listen(Number(process.env.PORT), '127.0.0.1');
} else {
  appendFileSync(process.env.PIDS!, `${process.pid}\n`);
  createInterface({ input: process.stdin }).on('line', (line) =>
    handle(JSON.parse(line), (reply) => process.stdout.write(`${JSON.stringify(reply)}\n`)),
  );
}
