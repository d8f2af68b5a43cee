// Loads a server plugin as SillyTavern does: into an HTTP server that knows nothing of WebSockets.
import { once } from 'node:events';
import http, { type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pathToFileURL } from 'node:url';

const plugin = await import(pathToFileURL(process.argv[2]!).href);
const routes = new Map<string | undefined, RequestListener>();

// SillyTavern's "requestProxy" setting replaces this agent. The plugin must not use it.
http.globalAgent.createConnection = () => {
  throw new Error('The global agent was used.');
};

await plugin.init({
  get: (path: string, handler: RequestListener) =>
    routes.set(`/api/plugins/${plugin.info.id}${path}`, handler),
});

// SillyTavern leaves these at a minute or more. Here a test can outwait them.
const timeouts = { requestTimeout: 1000, headersTimeout: 1000, connectionsCheckingInterval: 100 };
const server = http.createServer(timeouts, (request, response) =>
  routes.get(request.url)!(request, response),
);
await once(server.listen(0, '127.0.0.1'), 'listening');
console.log(`Host on port ${(server.address() as AddressInfo).port}.`);

// The end of stdin stands for Ctrl+C, which a test cannot send on Windows.
await once(process.stdin.resume(), 'end');
await plugin.exit();
process.exit(0);
