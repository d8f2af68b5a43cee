// The little that the hub needs from a web server. uws.ts and node.ts each provide it.
import type { Engine as EngineName } from '../../protocol/messages.js';
import type { HttpExchange, RequestHead } from './http.js';
import type { Wire } from './outbox.js';

export interface WebSocketWire extends Wire {
  ping(): void;
  close(code: number, reason: string): void;
}

export interface WebSocketHandler {
  /** `bytes` are valid only until this returns. */
  received(bytes: Buffer, isBinary: boolean): void;
  ponged(): void;
  drained(): void;
  closed(): void;
}

export interface Upgrade {
  readonly protocol: string | undefined;
  /** Returns nothing if it has closed the wire. */
  open(wire: WebSocketWire): WebSocketHandler | undefined;
}

export interface Routes {
  upgrade(head: RequestHead): Upgrade;
  request(exchange: HttpExchange): void;
}

export interface Binding {
  readonly port: number;
  /** Stops accepting. Open connections stay. */
  release(): void;
}

export interface Engine {
  readonly name: EngineName;
  /** Rejects with a system error, such as `EADDRINUSE`. */
  bind(host: string, port: number): Promise<Binding>;
}

/** A frame over `maxFrameBytes` cuts the connection off; the engine cannot even skip it. */
export type CreateEngine = (routes: Routes, maxFrameBytes: number) => Engine;

/** Browsers send a host's cookies to all of its ports, SillyTavern's included. */
export const MAX_HEADER_BYTES = 32_768;
