import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

export async function occupyPort(host = '127.0.0.1') {
  const server = createServer().listen(0, host);
  await once(server, 'listening');
  return { port: (server.address() as AddressInfo).port, release: () => once(server.close(), 'close') };
}

export async function freePort() {
  const { port, release } = await occupyPort();
  await release();
  return port;
}
