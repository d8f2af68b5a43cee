import type { WebSocket } from 'uWebSockets.js';
import type { Text } from '../../base/json/raw-json.js';
import type { Upgrade, WebSocketHandler, WebSocketWire } from './engine.js';
import type { Part } from './outbox.js';

const SENT = 1;
const LINGER_MS = 30_000;

export interface SocketData {
  readonly upgrade: Upgrade;
  wire: UwsWire;
  handler?: WebSocketHandler | undefined;
  /** When it connected, or was asked for a sign of life. Infinity once it has given one. */
  pingedAt: number;
  largestMessageBytes: number;
}

export class UwsWire implements WebSocketWire {
  /** Any use of a closed uWebSockets.js socket throws. */
  private isOpen = true;
  private closeWhenDrained: (() => void) | undefined;
  private linger: NodeJS.Timeout | undefined;

  constructor(private readonly socket: WebSocket<SocketData>) {}

  batch(writeAll: () => void): void {
    if (this.isOpen) this.socket.cork(writeAll);
  }

  write(data: Text, part: Part): boolean {
    if (!this.isOpen) return false;
    if (part === 'whole') return this.socket.send(data, false) === SENT;
    if (part === 'first') return this.socket.sendFirstFragment(data, false) === SENT;
    return (part === 'middle' ? this.socket.sendFragment(data) : this.socket.sendLastFragment(data)) === SENT;
  }

  ping(): void {
    if (this.isOpen) this.socket.ping();
  }

  close(code: number, reason: string): void {
    if (!this.isOpen || this.closeWhenDrained) return;
    if (this.socket.getBufferedAmount() === 0) return this.socket.end(code, reason);
    // end() would give a stalled reader only seconds to get as far as the reason.
    this.closeWhenDrained = () => this.socket.end(code, reason);
    this.linger = setTimeout(() => this.socket.close(), LINGER_MS);
  }

  cut(): void {
    if (this.isOpen) this.socket.close();
  }

  /** True if the wire can take more. */
  onDrain(): boolean {
    if (!this.isOpen || this.socket.getBufferedAmount() > 0) return false;
    this.closeWhenDrained?.();
    return this.isOpen;
  }

  onClose(): void {
    this.isOpen = false;
    clearTimeout(this.linger);
  }
}
