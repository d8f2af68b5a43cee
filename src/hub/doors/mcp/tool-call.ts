import { randomUUID } from 'node:crypto';
import { RawJson } from '../../../base/json/raw-json.js';
import type { Era } from '../../../mcp/eras.js';
import { encodeNotification, INVALID_PARAMS, isRequestId, type RpcMessage } from '../../../mcp/rpc.js';
import type { Progress } from '../../../protocol/messages.js';
import type { Call, Caller, Outcome, RunningCall } from '../../core/call.js';
import type { Hub } from '../../core/hub.js';
import type { Reply } from './reply.js';
import { toolResult } from './tool-result.js';

/** Counts the running calls of one client. */
export type CallCount = Pick<Caller, 'callsInFlight'>;

/** Small enough to leave a progress bar where it is. */
const LEAST_STEP = 1e-9;

/** One `tools/call` request as the caller of its call. */
class RequestCaller implements Caller {
  readonly role = 'member';
  private lastProgress: number | undefined = undefined;

  constructor(
    readonly client: CallCount,
    private readonly era: Era,
    private readonly reply: Reply,
    private readonly progressToken: unknown,
    private readonly onFault: (error: unknown) => void,
  ) {}

  get callsInFlight(): number {
    return this.client.callsInFlight;
  }

  set callsInFlight(count: number) {
    this.client.callsInFlight = count;
  }

  progressed(_call: RunningCall, { progress, total, message }: Progress): void {
    const { progressToken, lastProgress: last, reply } = this;
    if (!isRequestId(progressToken) || !reply.canStream) return;
    // MCP wants a number that rises with each notice, while a tool may give only a message.
    const least = last === undefined ? -Infinity : last + Math.max(Math.abs(last), 1) * LEAST_STEP;
    this.lastProgress = Math.max(progress ?? (last ?? 0) + 1, least);
    const params = { progressToken, progress: this.lastProgress, total, message };
    reply.notify(encodeNotification('notifications/progress', params));
  }

  ended(call: Call, outcome: Outcome): void {
    const { reply } = this;
    if (reply.hasEnded) return;
    if (outcome.failure?.code === 'TOOL_NOT_FOUND' && !call.tool) {
      return reply.error({ code: INVALID_PARAMS, message: outcome.failure.message });
    }
    try {
      const result = toolResult(outcome, call.tool?.definition.mcpFields !== undefined, this.era);
      if (result instanceof Promise) result.then((ready) => reply.result(ready)).catch(this.onFault);
      else reply.result(result);
    } catch (error) {
      // Such as a result nested too deeply to write again. It must not reach the hub, which is ending the call.
      this.onFault(error);
    }
  }
}

export function callTool(
  hub: Hub,
  client: CallCount,
  { params, meta }: RpcMessage,
  era: Era,
  reply: Reply,
  onFault: (error: unknown) => void,
): void {
  const { name } = params;
  const given = params.arguments as RawJson | undefined;
  const args = !given || given.isNull ? RawJson.EMPTY_OBJECT : given;
  if (typeof name !== 'string' || !args.isObject) {
    const message = 'The call is malformed. Send the tool\'s "name", and its "arguments" as an object.';
    return reply.error({ code: INVALID_PARAMS, message });
  }
  const caller = new RequestCaller(client, era, reply, meta.progressToken, onFault);
  const call = hub.call(caller, { executionId: randomUUID(), name, args });
  if (!call.hasEnded) reply.onCancel = () => hub.cancel(call);
}
