// For `node --import`: keeps a program that would listen on every interface to loopback, and prints its port.
import { Server, type AddressInfo } from 'node:net';

// Giving `listen` a host would make it bind later, and some programs read their port straight after it.
const prototype = Server.prototype as unknown as { _listen2: (this: Server, ...args: unknown[]) => void };
const bind = prototype._listen2;

prototype._listen2 = function (_address, port, _family, ...rest) {
  this.once('listening', () => console.error(`loopback port ${(this.address() as AddressInfo).port}.`));
  bind.call(this, '127.0.0.1', port, 4, ...rest);
};
