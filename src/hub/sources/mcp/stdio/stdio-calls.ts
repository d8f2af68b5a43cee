import type { RawJson } from '../../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import type { Failure } from '../../../../protocol/errors.js';
import type { RunningCall } from '../../../core/call.js';
import {
  failCall,
  idNumber,
  mayHaveValue,
  progressOf,
  settleWithError,
  settleWithResult,
  tooDeep,
  wantsInput,
} from '../answers.js';
import type { LinkOwner } from '../link.js';
import type { LineWriter, RawMessage } from './framing.js';

/** Far above the ids of the SDK's own requests, which count from 0. Some servers take only numbers. */
const FIRST_ID = 500_000_000;
const ASK_AGAIN_MS = 250;

interface Sent {
  readonly id: number;
  readonly call: RunningCall;
  readonly toolName: string;
}

/** Carries `tools/call` past the SDK, so that arguments and results pass as the text they came in. */
export class StdioCalls {
  private nextId = FIRST_ID;
  private readonly byId = new Map<unknown, Sent>();
  private readonly byCall = new Map<RunningCall, Sent>();
  /** The 2026 era's members of `_meta`, with a leading comma. */
  private metaMembers = '';
  private envelope: JsonObject | undefined;

  constructor(
    private readonly owner: LinkOwner,
    private readonly writer: LineWriter,
  ) {}

  get hasSentAny(): boolean {
    return this.nextId > FIRST_ID;
  }

  hasArgumentsOver(bytes: number): boolean {
    return [...this.byCall.keys()].some(({ args }) => args.size > bytes);
  }

  useEnvelope(envelope: JsonObject | undefined): void {
    this.envelope = envelope;
    this.metaMembers = envelope ? `,${JSON.stringify(envelope).slice(1, -1)}` : '';
  }

  send(call: RunningCall, toolName: string, extraMembers: string = ''): void {
    const id = this.nextId++;
    const sent = { id, call, toolName };
    this.byId.set(id, sent);
    this.byCall.set(call, sent);
    const params = `"name":${JSON.stringify(toolName)},"_meta":{"progressToken":${id}${this.metaMembers}}${extraMembers}`;
    const head = `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{${params},"arguments":`;
    this.writer.write(call.args.onOneLine().between(head, '}}\n'));
  }

  abandon(call: RunningCall): void {
    const sent = this.byCall.get(call);
    this.byCall.delete(call);
    if (!sent || !this.byId.delete(sent.id)) return;
    const params = { requestId: sent.id, reason: 'The caller no longer waits.', _meta: this.envelope };
    this.writer.write(`${JSON.stringify({ jsonrpc: '2.0', method: 'notifications/cancelled', params })}\n`);
  }

  /** False if the message is not about a call. */
  receive({ id, method, params, result, error }: RawMessage, depth: number): boolean {
    if (method === 'notifications/progress' && isObject(params)) {
      const sent = this.byId.get(idNumber(params.progressToken));
      if (sent) this.owner.hub.progress(sent.call, progressOf(this.owner, params));
      return true;
    }
    if (method !== undefined || !(idNumber(id) >= FIRST_ID)) return false;
    const sent = this.take(id);
    if (!sent) return true;
    if (depth > this.owner.hub.limits.maxDepth) failCall(this.owner, sent.call, tooDeep(sent.call));
    else if (!result || error) settleWithError(this.owner, sent.call, error);
    else if (!this.envelope || !this.continues(sent, result)) settleWithResult(this.owner, sent.call, result);
    return true;
  }

  /** False if `id` is not a running call's. */
  fail(id: unknown, failure: Failure): boolean {
    const sent = this.take(id);
    if (sent) this.owner.hub.fail(sent.call, failure);
    return sent !== undefined;
  }

  failAll(failure: Failure): void {
    const calls = [...this.byCall.keys()];
    this.byId.clear();
    this.byCall.clear();
    for (const call of calls) this.owner.hub.fail(call, failure);
  }

  private take(id: unknown): Sent | undefined {
    const sent = this.byId.get(idNumber(id));
    if (!sent) return undefined;
    this.byId.delete(sent.id);
    this.byCall.delete(sent.call);
    return sent;
  }

  /** In the 2026 era a result may instead ask for input, or to be asked again with some state. */
  private continues(sent: Sent, result: RawJson): boolean {
    if (!result.isObject || !mayHaveValue(result, '"resultType"', /^\s*:\s*"(?!complete")/)) return false;
    const { resultType = 'complete', inputRequests, requestState } = result.parse() as JsonObject;
    if (resultType === 'complete') return false;
    const { call, toolName } = sent;
    if (typeof requestState !== 'string' || Object.keys(inputRequests ?? {}).length > 0) {
      failCall(this.owner, call, wantsInput(call));
      return true;
    }
    this.byCall.set(call, sent);
    setTimeout(() => {
      if (this.byCall.has(call)) this.send(call, toolName, `,"requestState":${JSON.stringify(requestState)}`);
    }, ASK_AGAIN_MS);
    return true;
  }
}
