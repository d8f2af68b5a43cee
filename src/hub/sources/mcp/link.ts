// The seam between a server's supervision and the transport that reaches it.
import type { JsonObject } from '../../../base/json/values.js';
import type { RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Secrets } from './secrets.js';
import type { Session } from './session.js';

export type ListKind = 'tools' | 'resources' | 'prompts';

/** A tool as its server lists it. */
export interface ListedTool extends JsonObject {
  readonly name: string;
}

/** Why a server cannot be used, and what to do. The message holds no secret. */
export class Outage extends Error {
  constructor(
    readonly state: 'retrying' | 'needs-sign-in' | 'failed',
    message: string,
    /** Differs where the message may quote the arguments of a call. */
    readonly forLog: string = message,
  ) {
    super(message);
  }
}

export interface SessionEvents {
  listChanged(kind: ListKind): void;
  resourceUpdated(uri: string): void;
}

export interface LinkOwner extends SessionEvents {
  readonly name: string;
  readonly hub: Hub;
  readonly secrets: Secrets;
  readonly instanceId: string;
  /** The link is of no more use. */
  lost(outage: Outage): void;
  /** Takes back a call that is known not to have run. */
  resend(call: RunningCall): void;
}

/** One life of a connection: one child process, or one HTTP session. */
export interface Link {
  readonly transport: 'stdio' | 'http' | 'sse';
  readonly unsentBytes: number;
  connect(): Promise<Session>;
  /** Explains an error of `connect`, or of a request that the start depends on. */
  diagnose(error: unknown): Outage;
  /** What a slow start is busy with, if that is known. */
  startProgress?(): string | undefined;
  call(call: RunningCall, tool: ListedTool): void;
  abandon(call: RunningCall): void;
  /** Fails the running calls with this message. Resolves when nothing of the link is left. */
  close(reason: string): Promise<void>;
}
