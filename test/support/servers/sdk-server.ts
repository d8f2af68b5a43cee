// A server on the official SDK that speaks only the 2026 era: over stdio, or with the argument "http" on a port.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const say = (text: string) => ({ content: [{ type: 'text' as const, text }] });
const added: string[] = [];
let cancellations = 0;

function build() {
  const server = new McpServer(
    { name: 'modern', version: '1' },
    { capabilities: { resources: { subscribe: true } } },
  );
  const add = (name: string) => server.registerTool(name, {}, () => say(name));
  const region = z.string().meta({ 'x-mcp-header': 'Region' });
  server.registerTool('where', { inputSchema: z.object({ region }) }, (args) => say(args.region));
  server.registerTool('cancellations', {}, () => say(String(cancellations)));
  server.registerTool('wait', {}, async ({ mcpReq }) => {
    const cancelled = new Promise((resolve) => mcpReq.signal.addEventListener('abort', resolve));
    await mcpReq.notify({
      method: 'notifications/progress',
      params: { progressToken: mcpReq._meta!.progressToken!, progress: 1, message: 'waiting' },
    });
    await cancelled;
    return say(String(++cancellations));
  });
  server.registerTool('grow', {}, async () => {
    added.push('grown');
    add('grown');
    if (handler) {
      handler.notify.toolsChanged();
      handler.notify.resourceUpdated('modern://note');
    } else await server.server.sendResourceUpdated({ uri: 'modern://note' });
    return say('grown');
  });
  server.registerResource('note', 'modern://note', {}, ({ href }) => ({
    contents: [{ uri: href, text: 'note' }],
  }));
  added.forEach(add);
  return server;
}

const handler = process.argv[2] === 'http' ? createMcpHandler(build, { legacy: 'reject' }) : undefined;
if (handler) {
  const server = createServer((request, response) => {
    const left = new AbortController();
    response.on('close', () => left.abort());
    const serve = async () => {
      const { method, headers } = request;
      const body = method === 'POST' ? new Uint8Array(await buffer(request)) : undefined;
      const init = { method, headers: headers as Record<string, string>, body, signal: left.signal };
      const reply = await handler.fetch(new Request(`http://127.0.0.1${request.url}`, init));
      response.writeHead(reply.status, Object.fromEntries(reply.headers));
      for await (const chunk of (reply.body ?? []) as AsyncIterable<Uint8Array>) response.write(chunk);
    };
    serve().then(
      () => response.end(),
      () => response.destroy(),
    );
  });
  server.listen(0, '127.0.0.1');
} else {
  serveStdio(build, { legacy: 'reject' });
}
