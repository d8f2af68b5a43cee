import { Deadline } from '../../../../base/deadline.js';
import type { RawJson } from '../../../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { INVALID_PARAMS, MISSING_CAPABILITY, RESOURCE_NOT_FOUND } from '../../../../mcp/rpc.js';
import { HubError, type Failure } from '../../../../protocol/errors.js';
import type { Progress } from '../../../../protocol/messages.js';
import type { RunningCall } from '../../../core/call.js';
import { Conversation, type Respondent } from '../../../core/conversation.js';
import type { Hub } from '../../../core/hub.js';
import type { Requester } from '../../../core/servers.js';
import { settleWithResult, type Answerer } from '../answers.js';
import type { ListedTool } from '../session.js';

/** What a caller wants of a server: a call, a prompt, a resource or a completion. It may take many requests. */
export interface Errand {
  readonly method: string;
  readonly subject: string | undefined;
  /** The members of `params`, as JSON text, without `arguments` and `_meta`. */
  readonly members: string;
  readonly args: RawJson | undefined;
  readonly tool?: ListedTool;
  /** Who wants it. */
  readonly client: object;
  readonly respondent: Respondent | undefined;
  readonly conversation: Conversation;
  progress?(progress: Progress): void;
  /** Takes it back if it is known not to have run. */
  resend?(): void;
  complete(result: RawJson, server: Answerer): void;
  /** For a JSON-RPC error. `said` is its text, without secrets. */
  refuse(error: unknown, said: string, server: Answerer): void;
  fail(failure: Failure): void;
}

function missingCapabilitiesIn(error: unknown): JsonObject | undefined {
  const data = isObject(error) && error.code === MISSING_CAPABILITY ? error.data : undefined;
  return isObject(data) && isObject(data.requiredCapabilities) ? data.requiredCapabilities : undefined;
}

export class CallErrand implements Errand {
  readonly method = 'tools/call';
  readonly subject: string;
  readonly args: RawJson;
  readonly client: object;
  readonly respondent: Respondent | undefined;

  constructor(
    private readonly hub: Hub,
    private readonly call: RunningCall,
    readonly tool: ListedTool,
  ) {
    this.subject = tool.name;
    this.args = call.args;
    this.client = call.caller.client ?? call.caller;
    this.respondent = call.request.respondent;
  }

  get members(): string {
    return `"name":${JSON.stringify(this.subject)}`;
  }

  get conversation(): Conversation {
    return this.hub.conversation(this.call);
  }

  progress(progress: Progress): void {
    this.hub.progress(this.call, progress);
  }

  resend(): void {
    this.call.tool.source.start(this.call);
  }

  complete(result: RawJson, server: Answerer): void {
    settleWithResult(server, this.call, result);
  }

  refuse(error: unknown, said: string, { name }: Answerer): void {
    const message = `The server "${name}" answered with an error: ${said}`;
    this.fail({ code: 'TOOL_EXECUTION_FAILED', message, missingCapabilities: missingCapabilitiesIn(error) });
  }

  fail(failure: Failure): void {
    this.hub.fail(this.call, failure);
  }
}

export interface ServerRequest {
  readonly method: 'prompts/get' | 'resources/read' | 'completion/complete';
  readonly params: JsonObject;
  readonly args?: RawJson | undefined;
}

export interface Patience {
  readonly serverName: string;
  readonly silentMs: number;
  readonly totalMs: number;
}

/** For a prompt, a resource or a completion. The core does not know of these, so it keeps its own time. */
export class RequestErrand implements Errand {
  readonly method: ServerRequest['method'];
  readonly subject: string | undefined;
  readonly members: string;
  readonly args: RawJson | undefined;
  readonly client: object;
  readonly respondent: Respondent | undefined;
  readonly conversation: Conversation;
  /** Rejects with a `HubError`. */
  readonly result: Promise<RawJson>;
  complete!: (result: RawJson) => void;
  private reject!: (error: HubError) => void;

  constructor({ method, params, args }: ServerRequest, requester: Requester, patience: Patience) {
    const { serverName, silentMs, totalMs } = patience;
    const subject = params.name ?? params.uri;
    this.method = method;
    this.subject = typeof subject === 'string' ? subject : undefined;
    this.members = JSON.stringify(params).slice(1, -1);
    this.args = args;
    this.client = requester.client;
    this.respondent = requester.respondent;

    const message = `The server "${serverName}" could not answer: the request timed out. Try again, or give it a longer "timeoutMs".`;
    const expire = (): void => this.fail({ code: 'TIMEOUT', message });
    const cancel = (): void => this.fail({ code: 'CANCELLED', message: 'The request was cancelled.' });
    const longest = new Deadline(expire, Math.max(totalMs, silentMs));
    let silence = new Deadline(expire, silentMs);
    this.conversation = new Conversation(this.respondent, (isPaused) => {
      silence.clear();
      if (!isPaused) silence = new Deadline(expire, silentMs);
    });
    this.result = new Promise<RawJson>((resolve, reject) => {
      [this.complete, this.reject] = [resolve, reject];
    }).finally(() => {
      this.conversation.close();
      for (const deadline of [longest, silence]) deadline.clear();
      requester.signal.removeEventListener('abort', cancel);
    });
    requester.signal.addEventListener('abort', cancel);
  }

  refuse(error: unknown, said: string, { name }: Answerer): void {
    const isMistake = isObject(error) && (error.code === INVALID_PARAMS || error.code === RESOURCE_NOT_FOUND);
    const mistake = this.method === 'resources/read' ? 'RESOURCE_NOT_FOUND' : 'INVALID_ARGUMENTS';
    this.fail({
      code: isMistake ? mistake : 'SERVER_ERROR',
      message: `The server "${name}" could not answer: ${said}`,
      missingCapabilities: missingCapabilitiesIn(error),
    });
  }

  fail({ code, message, missingCapabilities }: Failure): void {
    const error = new HubError(code === 'TOOL_EXECUTION_FAILED' ? 'SERVER_ERROR' : code, message);
    this.reject(Object.assign(error, { missingCapabilities }));
  }
}
