import type { Text } from '../../base/json/raw-json.js';
import type { Wire } from './outbox.js';

export interface RequestHead {
  /** In capitals. */
  readonly method: string;
  /** Without the query. */
  readonly path: string;
  /** In any of its spellings. */
  readonly peerAddress: string;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string | undefined>>;
}

export type HttpHeaders = Readonly<Record<string, string>>;

/** The body of a response that is sent piece by piece. */
export interface BodyWire extends Wire {
  /** Ends the response after what has been written. */
  end(): void;
}

/** One request and its response. Once it has closed, its methods do nothing. */
export interface HttpExchange {
  readonly head: RequestHead;
  /** Called once, when the engine has taken the whole response or the connection is lost. */
  onClose: (() => void) | undefined;
  /** To be called before the route returns. A chunk is valid only during the call. */
  read(onChunk: (chunk: Buffer, isLast: boolean) => void): void;
  /** For a short body, which the engine holds however slow the reader is. */
  respond(status: number, headers: HttpHeaders, body: Text): void;
  /** Without a `length` the body is an event stream: an engine may put line feeds between its messages. */
  open(status: number, headers: HttpHeaders, length: number | undefined, onDrained: () => void): BodyWire;
  /** Drops the connection. */
  cut(): void;
}
