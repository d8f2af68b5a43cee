import type { Text } from '../json/raw-json.js';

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

export interface HttpExchange {
  readonly head: RequestHead;
  respond(status: number, headers: Readonly<Record<string, string>>, body: Text): void;
}
