import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import type * as UWebSockets from 'uWebSockets.js';
import type { Limits } from '../../protocol/limits.js';
import { MAX_HEADER_BYTES, maxFrameBytes, type Binding, type CreateEngine, type Routes } from './engine.js';
import { readHead, uwsExchange } from './uws-http.js';
import { UwsWire, type SocketData } from './uws-socket.js';
import { UnfinishedMessages } from './uws-unfinished.js';

/** Without this option a second process could listen on the same port. */
const LISTEN_EXCLUSIVE_PORT = 1 as UWebSockets.ListenOptions;

function webSocketBehavior(routes: Routes, limits: Limits): UWebSockets.WebSocketBehavior<SocketData> {
  const unfinished = new UnfinishedMessages(limits);
  return {
    maxPayloadLength: maxFrameBytes(limits),
    // Past its own limit the library drops messages, so the outbox enforces ours.
    maxBackpressure: 0,
    idleTimeout: 0,
    sendPingsAutomatically: false,
    upgrade(response, request, context) {
      const head = readHead(response, request);
      const upgrade = routes.upgrade(head);
      response.upgrade(
        { upgrade },
        head.headers['sec-websocket-key'] ?? '',
        upgrade.protocol ?? '',
        '',
        context,
      );
    },
    open(socket) {
      const data = dataOf(socket);
      data.wire = new UwsWire(socket);
      data.pingedAt = performance.now();
      data.largestMessageBytes = 0;
      unfinished.add(data);
      data.handler = data.upgrade.open(data.wire);
    },
    message(socket, message, isBinary) {
      const data = dataOf(socket);
      const bytes = Buffer.from(message);
      data.pingedAt = Infinity;
      data.largestMessageBytes = Math.max(data.largestMessageBytes, bytes.length);
      data.handler?.received(bytes, isBinary);
    },
    pong(socket) {
      const data = dataOf(socket);
      data.pingedAt = Infinity;
      data.handler?.ponged();
    },
    drain(socket) {
      const { wire, handler } = dataOf(socket);
      if (wire.onDrain()) handler?.drained();
    },
    close(socket) {
      const { wire, handler } = dataOf(socket);
      wire.onClose();
      unfinished.delete(dataOf(socket));
      handler?.closed();
    },
  };
}

/** The user data are properties of the socket itself; `getUserData()` is a native call that returns it. */
const dataOf = (socket: UWebSockets.WebSocket<SocketData>): SocketData => socket as unknown as SocketData;

/** The library does not say why it cannot listen, so ask Node. */
async function throwBindError(host: string, port: number): Promise<never> {
  const probe = createServer().listen(port, host);
  await once(probe, 'listening');
  probe.close();
  throw Object.assign(new Error('The port was taken a moment ago.'), { code: 'EADDRINUSE' });
}

/** Throws where the library has no binary that loads. */
export const createUwsEngine: CreateEngine = (routes, limits) => {
  process.env.UWS_HTTP_MAX_HEADERS_SIZE = String(MAX_HEADER_BYTES);
  const library = createRequire(import.meta.url)('uWebSockets.js') as typeof UWebSockets;
  const app = library
    .App()
    .ws('/*', webSocketBehavior(routes, limits))
    .any('/*', (response, request) => routes.request(uwsExchange(response, request)));

  return {
    name: 'uws',
    async bind(host, port): Promise<Binding> {
      const socket = await new Promise<UWebSockets.us_listen_socket | false>((resolve) => {
        app.listen(host, port, LISTEN_EXCLUSIVE_PORT, resolve);
      });
      if (!socket) return throwBindError(host, port);
      return {
        port: library.us_socket_local_port(socket),
        release: () => library.us_listen_socket_close(socket),
      };
    },
  };
};
