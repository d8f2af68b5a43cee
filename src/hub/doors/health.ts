import type { Engine } from '../../protocol/messages.js';
import type { HttpExchange } from '../net/http.js';

export function answerHealth(exchange: HttpExchange, engine: Engine): void {
  exchange.respond(200, { 'content-type': 'application/json' }, JSON.stringify({ status: 'ok', engine }));
}

/** Mostly seen by someone who has opened the hub's address in a browser. */
export function answerNotFound(exchange: HttpExchange): void {
  const text =
    'mcp-hub is running, but has no web page. In SillyTavern, open Extensions > MCP Hub to connect to it.\n';
  exchange.respond(404, { 'content-type': 'text/plain; charset=utf-8' }, text);
}
