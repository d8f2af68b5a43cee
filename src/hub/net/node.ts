import { once } from 'node:events';
import { createServer, IncomingMessage } from 'node:http';
import { Server, type AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { WebSocketServer, type WebSocket } from 'ws';
import {
  MAX_HEADER_BYTES,
  maxFrameBytes,
  type Binding,
  type CreateEngine,
  type Upgrade,
  type WebSocketWire,
} from './engine.js';
import { nodeExchange, readHead } from './node-http.js';
import { UnfinishedMessages } from './node-unfinished.js';

const HIGH_WATER_BYTES = 256 * 1024;
const FINAL_FRAME = { binary: false, fin: true };
const OPEN_FRAME = { binary: false, fin: false };

/** Java's HTTP client offers `Upgrade: h2c` with plain requests. Node 20 has no option to let those through. */
class Request extends IncomingMessage {
  declare private offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(offersUpgrade: boolean) {
    this.offersUpgrade = offersUpgrade;
  }
}

function wireOf(webSocket: WebSocket, socket: Duplex): WebSocketWire {
  return {
    batch(writeAll) {
      socket.cork();
      writeAll();
      socket.uncork();
    },
    write(data, part) {
      webSocket.send(data, part === 'whole' || part === 'last' ? FINAL_FRAME : OPEN_FRAME);
      return socket.writableLength < HIGH_WATER_BYTES;
    },
    ping: () => webSocket.ping(),
    close: (code, reason) => webSocket.close(code, reason),
  };
}

function attach(
  upgrade: Upgrade,
  webSocket: WebSocket,
  socket: Duplex,
  unfinished: UnfinishedMessages,
): void {
  // The library closes the connection after any error, and `close` is handled.
  webSocket.on('error', () => {});
  const handler = upgrade.open(wireOf(webSocket, socket));
  unfinished.watch(webSocket, socket, handler);
  if (!handler) return;
  webSocket.on('message', (bytes, isBinary) => handler.received(bytes as Buffer, isBinary));
  webSocket.on('pong', () => handler.ponged());
  webSocket.on('close', () => handler.closed());
  socket.on('drain', () => handler.drained());
}

/** The portable engine, for systems where uWebSockets.js has no binary. */
export const createNodeEngine: CreateEngine = (routes, limits) => {
  const unfinished = new UnfinishedMessages(limits);
  const protocols = new WeakMap<IncomingMessage, string | undefined>();
  const webSockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: maxFrameBytes(limits),
    handleProtocols: (_offered, request) => protocols.get(request) ?? false,
  });

  function onUpgrade(request: IncomingMessage, socket: Duplex, firstBytes: Buffer): void {
    const upgrade = routes.upgrade(readHead(request));
    protocols.set(request, upgrade.protocol);
    webSockets.handleUpgrade(request, socket, firstBytes, (webSocket) =>
      attach(upgrade, webSocket, socket, unfinished),
    );
  }

  return {
    name: 'node',
    async bind(host, port): Promise<Binding> {
      const server = createServer(
        { maxHeaderSize: MAX_HEADER_BYTES, IncomingMessage: Request },
        (request, response) => routes.request(nodeExchange(request, response)),
      );
      await once(server.on('upgrade', onUpgrade).listen(port, host), 'listening');
      // Such as running out of file descriptors: that connection is lost, and the server goes on.
      server.on('error', () => {});
      // The HTTP server's own close() would also drop idle keep-alive connections.
      const release = (): void => void Server.prototype.close.call(server);
      return { port: (server.address() as AddressInfo).port, release };
    },
  };
};
