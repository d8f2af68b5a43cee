import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { Limits } from '../../protocol/limits.js';
import { maxUnfinishedBytes, type WebSocketHandler } from './engine.js';

/** The header and mask of a client's ping or pong. */
const CONTROL_HEADER_BYTES = 6;

interface Sender {
  readonly webSocket: WebSocket;
  /** Undefined for a refused client. */
  readonly handler: WebSocketHandler | undefined;
  heldBytes: number;
}

/** Bounds what `ws` holds of unfinished messages, by counting each socket's bytes since its last whole one. */
export class UnfinishedMessages {
  private readonly senders = new Set<Sender>();
  private totalBytes = 0;

  constructor(private readonly limits: Limits) {}

  watch(webSocket: WebSocket, socket: Duplex, handler: WebSocketHandler | undefined): void {
    const sender: Sender = { webSocket, handler, heldBytes: 0 };
    this.senders.add(sender);
    const passOver = (data: Buffer): void => this.release(sender, CONTROL_HEADER_BYTES + data.length);
    webSocket.on('ping', passOver).on('pong', passOver);
    webSocket.on('message', () => this.release(sender)).on('close', () => this.forget(sender));
    socket.prependListener('data', ({ length }: Buffer) => {
      if (!this.senders.has(sender)) return;
      sender.heldBytes += length;
      this.totalBytes += length;
      if (this.totalBytes > maxUnfinishedBytes(this.limits)) this.cutOne();
    });
  }

  private release(sender: Sender, bytes = Infinity): void {
    const released = Math.min(bytes, sender.heldBytes);
    sender.heldBytes -= released;
    this.totalBytes -= released;
  }

  private forget(sender: Sender): void {
    this.release(sender);
    this.senders.delete(sender);
  }

  /** The one that holds the most, and a member only if members hold the most together. */
  private cutOne(): void {
    const all = [...this.senders];
    const others = all.filter(({ handler }) => handler?.role !== 'member');
    const othersBytes = others.reduce((sum, { heldBytes }) => sum + heldBytes, 0);
    const largest = (2 * othersBytes >= this.totalBytes ? others : all).reduce((most, next) =>
      next.heldBytes > most.heldBytes ? next : most,
    );
    this.forget(largest);
    largest.handler?.crowdedOut();
    largest.webSocket.terminate();
  }
}
