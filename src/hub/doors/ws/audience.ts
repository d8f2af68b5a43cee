import type { Text } from '../../../base/json/raw-json.js';
import {
  BROADCAST_TYPES,
  OTHERS_ID_PREFIX,
  type BroadcastType,
  type Role,
} from '../../../protocol/messages.js';
import type { Call } from '../../core/call.js';
import type { Connection } from './connection.js';

/** The message for one more reader. A second reader makes bytes worth their cost. */
const shared = (message: Text): Text => (typeof message === 'string' ? Buffer.from(message) : message);

const isAmong = (to: Role | 'everyone', { role }: Connection): boolean => to === 'everyone' || to === role;

/** The connections that subscribe to one broadcast type. */
export class Audience {
  private readonly connections = new Set<Connection>();

  /** Lets a broadcast that nobody takes cost nothing. */
  get isEmpty(): boolean {
    return this.connections.size === 0;
  }

  set(connection: Connection, isSubscribed: boolean): void {
    if (isSubscribed) this.connections.add(connection);
    else this.connections.delete(connection);
  }

  has(connection: Connection): boolean {
    return this.connections.has(connection);
  }

  /** Builds the message only if somebody other than `except` takes it, and encodes it once. */
  send(to: Role | 'everyone', build: () => Text, except?: unknown): void {
    let message: Text | undefined;
    for (const connection of this.connections) {
      if (connection === except || !isAmong(to, connection)) continue;
      connection.broadcast((message = message ? shared(message) : build()));
    }
  }

  /** Like `send`, with the call's id marked for those who could take it for their own. */
  sendAbout(call: Call, to: Role | 'everyone', build: (executionId: string) => Text, except?: unknown): void {
    let plain: Text | undefined;
    let marked: Text | undefined;
    for (const connection of this.connections) {
      if (connection === except || !isAmong(to, connection)) continue;
      connection.broadcast(
        connection.couldMistake(call)
          ? (marked = marked ? shared(marked) : build(OTHERS_ID_PREFIX + call.executionId))
          : (plain = plain ? shared(plain) : build(call.executionId)),
      );
    }
  }
}

export type Audiences = Readonly<Record<BroadcastType, Audience>>;

export function createAudiences(): Audiences {
  return Object.fromEntries(BROADCAST_TYPES.map((type) => [type, new Audience()])) as Audiences;
}

/** Replaces the connection's subscriptions. */
export function subscribe(audiences: Audiences, connection: Connection, types: readonly string[]): void {
  for (const [type, audience] of Object.entries(audiences)) audience.set(connection, types.includes(type));
}
