// Questions and log lines on a WebSocket: to a client that has called, and from one that provides.
import { deferred, type Deferred } from '../../../base/async.js';
import { objectOf } from '../../../base/json/members.js';
import type { RawJson, Text } from '../../../base/json/raw-json.js';
import { HubError } from '../../../protocol/errors.js';
import type { HubMessages } from '../../../protocol/messages.js';
import type { Askable, LineLevel } from '../../../protocol/questions.js';
import type { Respondent } from '../../core/conversation.js';

const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: {}, roots: {} };

export interface Wishes {
  readonly executionId?: string | null | undefined;
  readonly canAsk?: readonly Askable[] | null | undefined;
  readonly logLevel?: LineLevel | null | undefined;
}

/** For `data` that has raw members. */
export function encodeRaw(type: keyof HubMessages, data: object): Text {
  return objectOf(data).between(`{"type":"${type}","data":`, '}');
}

/** The questions that one client has been asked, and has not answered. */
export class Interview {
  private readonly open = new Map<string, Deferred<RawJson> & { readonly executionId: string }>();
  private lastId = 0;

  constructor(private readonly send: (text: Text) => void) {}

  /** Undefined for a request that wants neither questions nor log lines. */
  respondent({ executionId, canAsk, logLevel }: Wishes): Respondent | undefined {
    if (!executionId || (!canAsk && !logLevel)) return undefined;
    return {
      capabilities: Object.fromEntries((canAsk ?? []).map((kind) => [kind, CAPABILITIES[kind]])),
      logLevel: logLevel ?? undefined,
      log: (line) => this.send(encodeRaw('tool_execution_log', { executionId, ...line })),
      ask: ({ method, params }, closed) => {
        const inputId = String(++this.lastId);
        const answer = { ...deferred<RawJson>(), executionId };
        this.open.set(inputId, answer);
        closed.addEventListener('abort', () => {
          if (this.open.delete(inputId)) this.send(encodeRaw('input_cancelled', { executionId, inputId }));
        });
        this.send(encodeRaw('input_request', { executionId, inputId, method, params }));
        return answer.promise;
      },
    };
  }

  /** An answer often crosses the closing of its question on the wire, so a late one is no fault. */
  answered(executionId: string, inputId: string, result: RawJson | undefined, reason?: string): void {
    const answer = this.open.get(inputId);
    if (answer?.executionId !== executionId) return;
    this.open.delete(inputId);
    if (result && !result.isNull) answer.resolve(result);
    else answer.reject(new HubError('CANCELLED', `The caller did not answer. ${reason ?? ''}`.trimEnd()));
  }
}
