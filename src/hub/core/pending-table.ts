import { Deadline } from '../../base/deadline.js';
import type { Failure } from '../../protocol/errors.js';
import type { Limits } from '../../protocol/limits.js';
import type { Call } from './call.js';
import { ChurnMap } from './churn-map.js';

export interface Clock {
  now(): number;
  setTimer(onExpiry: (call: Call) => void, delayMs: number, call: Call): unknown;
  clearTimer(timer: unknown): void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  setTimer: (onExpiry, delayMs, call) => new Deadline(onExpiry, delayMs, call),
  clearTimer: (timer) => (timer as Deadline<Call>).clear(),
};

const overloaded = (what: string, limit: keyof Limits): Failure => ({
  code: 'OVERLOADED',
  message: `${what} Wait for some calls to end, or raise limits.${limit}.`,
});

function link(call: Call): void {
  const { caller } = call;
  caller.callsInFlight++;
  call.older = caller.newestCall;
  if (call.older) call.older.newer = call;
  caller.newestCall = call;
}

function unlink(call: Call): void {
  const { caller, older, newer } = call;
  caller.callsInFlight--;
  if (older) older.newer = newer;
  if (newer) newer.older = older;
  else caller.newestCall = older;
  call.older = call.newer = undefined;
}

/** The calls that have not ended, each with its deadline. */
export class PendingTable {
  private readonly calls = new ChurnMap<string, Call>();
  private argumentBytes = 0;

  constructor(
    private readonly limits: Limits,
    private readonly clock: Clock,
    private readonly onTimeout: (call: Call, explain: () => string) => void,
  ) {}

  get size(): number {
    return this.calls.size;
  }

  get(executionId: string): Call | undefined {
    return this.calls.get(executionId);
  }

  list(): Call[] {
    return this.calls.values();
  }

  /** Takes the call in, or says why there is no room for it. */
  add(call: Call): Failure | undefined {
    const { maxCallsPerConnection, maxTotalCalls, maxTotalArgumentBytes } = this.limits;
    if (this.calls.get(call.executionId)) {
      const message = 'A call with this executionId is still running. Use a new random id for each call.';
      return { code: 'DUPLICATE_EXECUTION', message };
    }
    if (call.caller.callsInFlight >= maxCallsPerConnection) {
      return overloaded(`This client has ${maxCallsPerConnection} calls running.`, 'maxCallsPerConnection');
    }
    if (this.calls.size >= maxTotalCalls) {
      return overloaded(`The hub has ${maxTotalCalls} calls running.`, 'maxTotalCalls');
    }
    if (this.argumentBytes + call.size > maxTotalArgumentBytes) {
      const what = `The arguments of running calls would pass ${maxTotalArgumentBytes} bytes.`;
      return overloaded(what, 'maxTotalArgumentBytes');
    }
    this.calls.set(call.executionId, call);
    this.argumentBytes += call.size;
    link(call);
    return undefined;
  }

  remove(call: Call): void {
    if (this.calls.get(call.executionId) !== call) return;
    this.calls.delete(call.executionId);
    this.argumentBytes -= call.size;
    unlink(call);
    if (call.timer !== undefined) this.clock.clearTimer(call.timer);
  }

  /** Stops the call's wait for progress until it is armed again. Only `maxCallMs` can end it meanwhile. */
  suspend(call: Call): void {
    this.arm(call, Infinity);
  }

  /** Starts the call's wait for progress afresh. */
  arm(call: Call, patienceMs: number = this.patienceMs(call)): void {
    let remainingMs = this.limits.maxCallMs;
    if (call.timer !== undefined) {
      remainingMs = Math.ceil(remainingMs - (this.clock.now() - call.startedAt));
      // Its timer is due already, and waits only for what has arrived to be read.
      if (remainingMs <= 0) return;
      this.clock.clearTimer(call.timer);
    }
    call.timer =
      patienceMs < remainingMs
        ? this.clock.setTimer(this.expireSilent, patienceMs, call)
        : this.clock.setTimer(this.expireOverlong, remainingMs, call);
  }

  /** How long the call may go without progress. */
  patienceMs(call: Call): number {
    return call.request.timeoutMs ?? call.tool?.definition.timeoutMs ?? this.limits.callTimeoutMs;
  }

  private readonly expireSilent = (call: Call): void =>
    this.onTimeout(call, () => {
      const seconds = this.patienceMs(call) / 1000;
      const reason = call.tool?.source.whyNotStarted?.(call);
      return reason
        ? `"${call.name}" did not start within ${seconds} s. ${reason}`
        : `"${call.name}" gave no answer or progress for ${seconds} s. Try again, or give it a longer timeoutMs.`;
    });

  private readonly expireOverlong = (call: Call): void =>
    this.onTimeout(call, () => {
      const seconds = this.limits.maxCallMs / 1000;
      return `"${call.name}" ran for ${seconds} s, the most that a call may take. Ask for less at once, or raise limits.maxCallMs.`;
    });
}
