import type { Text } from '../../../base/json/raw-json.js';
import { BROADCAST_TYPES, type BroadcastType, type Role } from '../../../protocol/messages.js';
import type { Connection } from './connection.js';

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
      if (connection === except || (to !== 'everyone' && to !== connection.role)) continue;
      if (message === undefined) message = build();
      // A second reader makes bytes worth their cost.
      else if (typeof message === 'string') message = Buffer.from(message);
      connection.send(message);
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
