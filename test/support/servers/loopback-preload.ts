// For `node --import`: keeps a program that would listen on every interface to loopback, and prints its port.
import { Server, type AddressInfo } from 'node:net';

const listen = Reflect.get(Server.prototype, 'listen') as (...args: unknown[]) => Server;

Server.prototype.listen = function (this: Server, ...args: unknown[]) {
  this.once('listening', () => console.error(`loopback port ${(this.address() as AddressInfo).port}.`));
  return listen.call(
    this,
    Number(args[0]),
    '127.0.0.1',
    args.find((arg) => typeof arg === 'function'),
  );
};
