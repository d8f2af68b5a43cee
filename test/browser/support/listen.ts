import { once } from 'node:events';
import { type AddressInfo, type Server, type Socket } from 'node:net';
import type { Scope } from '../../support/hub.js';

/** Listens on a free loopback port until the test ends, and resolves to the port. */
export async function listen(scope: Scope, server: Server): Promise<number> {
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('close', () => sockets.delete(socket))));
  scope.teardown(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}
