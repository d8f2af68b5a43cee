// The little that the hub needs from a web server. uws.ts and node.ts each provide it.
import type { Limits } from '../../protocol/limits.js';
import type { Engine as EngineName, Role } from '../../protocol/messages.js';
import type { HttpExchange, RequestHead } from './http.js';
import type { Wire } from './outbox.js';

export interface WebSocketWire extends Wire {
  ping(): void;
  close(code: number, reason: string): void;
}

export interface WebSocketHandler {
  readonly role: Role;
  /** Whether cutting the connection would end calls or remove tools. */
  hasWork(): boolean;
  /** `bytes` are valid only until this returns. */
  received(bytes: Buffer, isBinary: boolean): void;
  ponged(): void;
  drained(): void;
  /** Unfinished messages take too much memory. The engine then cuts the connection: closing it would free nothing. */
  crowdedOut(): void;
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

export type CreateEngine = (routes: Routes, limits: Limits) => Engine;

/** A larger frame cuts the connection off. Twice the limit, so that most oversize messages get an error instead. */
export const maxFrameBytes = (limits: Limits): number => 2 * limits.maxMessageBytes;

/** For all WebSocket messages that are still arriving. */
export const maxUnfinishedBytes = (limits: Limits): number =>
  Math.max(limits.maxTotalArgumentBytes, maxFrameBytes(limits));

/** Browsers send a host's cookies to all of its ports, SillyTavern's included. */
export const MAX_HEADER_BYTES = 32_768;
