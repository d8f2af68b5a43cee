import { randomUUID } from 'node:crypto';
import { RawJson } from '../../../base/json/raw-json.js';
import type { Era } from '../../../mcp/eras.js';
import { encodeNotification, INVALID_PARAMS, isRequestId, type RpcMessage } from '../../../mcp/rpc.js';
import type { Progress } from '../../../protocol/messages.js';
import type { Call, Caller, Outcome, RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import { missingCapability, type Channel } from './channel.js';
import type { Reply } from './reply.js';
import { toolResult } from './tool-result.js';

/** Counts the running calls of one client. */
export type CallCount = Pick<Caller, 'callsInFlight'>;

type OnFault = (reply: Reply, error: unknown) => void;

/** Small enough to leave a progress bar where it is. */
const LEAST_STEP = 1e-9;

/** One `tools/call` request as the caller of its call. */
class RequestCaller implements Caller {
  readonly role = 'member';
  private lastProgress: number | undefined = undefined;

  constructor(
    private readonly count: CallCount,
    private readonly era: Era,
    private readonly channel: Channel,
    private readonly onFault: OnFault,
  ) {}

  /** Two stateless requests may come from different clients. */
  get client(): object {
    return this.era === 'session' ? this.count : this;
  }

  get callsInFlight(): number {
    return this.count.callsInFlight;
  }

  set callsInFlight(calls: number) {
    this.count.callsInFlight = calls;
  }

  progressed(_call: RunningCall, { progress, total, message }: Progress): void {
    const { channel, lastProgress: last } = this;
    const { progressToken } = channel;
    if (!isRequestId(progressToken)) return;
    // MCP wants a number that rises with each notice, while a tool may give only a message.
    const least = last === undefined ? -Infinity : last + Math.max(Math.abs(last), 1) * LEAST_STEP;
    this.lastProgress = Math.max(progress ?? (last ?? 0) + 1, least);
    const params = { progressToken, progress: this.lastProgress, total, message };
    channel.notify(encodeNotification('notifications/progress', params));
  }

  ended(call: Call, outcome: Outcome): void {
    this.channel.end((reply) => this.answer(reply, call, outcome));
  }

  private answer(reply: Reply, call: Call, outcome: Outcome): void {
    if (reply.hasEnded) return;
    if (outcome.failure?.missingCapabilities && this.era === 'stateless')
      return reply.error(missingCapability(outcome.failure));
    if (outcome.failure?.code === 'TOOL_NOT_FOUND' && !call.tool) {
      return reply.error({ code: INVALID_PARAMS, message: outcome.failure.message });
    }
    try {
      const result = toolResult(outcome, call.tool?.definition.mcpFields !== undefined, this.era);
      if (result instanceof Promise)
        result.then((ready) => reply.result(ready)).catch((error: unknown) => this.onFault(reply, error));
      else reply.result(result);
    } catch (error) {
      // Such as a result nested too deeply to write again. It must not reach the hub, which is ending the call.
      this.onFault(reply, error);
    }
  }
}

export function callTool(
  hub: Hub,
  count: CallCount,
  { params }: RpcMessage,
  era: Era,
  channel: Channel,
  onFault: OnFault,
): void {
  const { name } = params;
  const given = params.arguments as RawJson | undefined;
  const args = !given || given.isNull ? RawJson.EMPTY_OBJECT : given;
  if (typeof name !== 'string' || !args.isObject) {
    const message = 'The call is malformed. Send the tool\'s "name", and its "arguments" as an object.';
    return channel.end((reply) => reply.error({ code: INVALID_PARAMS, message }));
  }
  const caller = new RequestCaller(count, era, channel, onFault);
  const call = hub.call(caller, { executionId: randomUUID(), name, args, respondent: channel.respondent });
  if (!call.hasEnded) channel.whenCancelled(() => hub.cancel(call));
}
