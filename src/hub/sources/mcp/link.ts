// What a transport (stdio or HTTP) does for the code that keeps a server running, and what it gets from it.
import type { Answerer } from './answers.js';
import type { Driver } from './driver/driver.js';
import type { ServerSession, SessionEvents } from './session.js';

/** Why a server cannot be used, and what to do. The message holds no secret. */
export class Outage extends Error {
  constructor(
    readonly state: 'retrying' | 'needs-sign-in' | 'failed',
    message: string,
    /** The message without anything that may quote a caller's arguments. */
    readonly forLog: string = message,
  ) {
    super(message);
  }
}

export interface LinkOwner extends SessionEvents, Answerer {
  readonly instanceId: string;
  /** The link is of no more use. */
  lost(outage: Outage): void;
}

/** One child process, or one HTTP session. A restart makes a new link. */
export interface Link {
  readonly transport: 'stdio' | 'http' | 'sse';
  readonly unsentBytes: number;
  readonly driver: Driver;
  connect(): Promise<ServerSession>;
  /** Explains an error of `connect`, or of a request that the start depends on. */
  diagnose(error: unknown): Outage;
  /** What a slow start is busy with, if that is known. */
  startProgress?(): string | undefined;
  /** Fails the running calls with this message. Resolves when nothing of the link is left. */
  close(reason: string): Promise<void>;
}
