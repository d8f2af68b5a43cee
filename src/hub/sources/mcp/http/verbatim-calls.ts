import { randomUUID } from 'node:crypto';
import { isJSONRPCResultResponse } from '@modelcontextprotocol/client';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { RawJson } from '../../../../base/json/raw-json.js';
import { readJson } from '../../../../base/json/read.js';
import { isObject, type JsonObject } from '../../../../base/json/values.js';
import { idNumber } from '../answers.js';
import { isEventStream } from './web.js';

const PLACEHOLDER = /"arguments":"(verbatim-[\da-f-]{36})"/;
const RAW_FIELDS = { keys: ['result'] };

interface Answer {
  readonly result: RawJson;
  readonly depth: number;
}

interface Passage {
  readonly args: RawJson;
  /** Of its latest request. In the 2026 era a call may take several. */
  requestId?: number;
  answer?: Answer;
}

/** Gets a call's arguments and result past the SDK as the text they came in. It would round an id past 2^53. */
export class VerbatimCalls {
  private readonly byPlaceholder = new Map<string, Passage>();
  private readonly unanswered = new Map<number | undefined, Passage>();

  /** The SDK can read the object that `send` gets, but serialises it as a placeholder. */
  async run(args: RawJson, send: (args: JsonObject) => Promise<JsonObject>): Promise<Answer> {
    const placeholder = `verbatim-${randomUUID()}`;
    const passage: Passage = { args };
    this.byPlaceholder.set(placeholder, passage);
    try {
      const parsed = await send({ ...(args.parse() as JsonObject), toJSON: () => placeholder });
      // The SDK also takes an answer within a batch, which the protocol allows only in reply to one.
      return passage.answer ?? { result: RawJson.of(parsed), depth: 0 };
    } finally {
      this.byPlaceholder.delete(placeholder);
      this.unanswered.delete(passage.requestId);
    }
  }

  fillIn(body: string): string {
    return body.replace(PLACEHOLDER, (_match, placeholder: string) => {
      const passage = this.byPlaceholder.get(placeholder);
      if (!passage) throw new Error('The call has ended.');
      this.unanswered.delete(passage.requestId);
      passage.requestId = (JSON.parse(body) as { id: number }).id;
      this.unanswered.set(passage.requestId, passage);
      return `"arguments":${passage.args.text()}`;
    });
  }

  /** Reads each message of a response just before the SDK does. If `inspect` throws, the SDK reads no further. */
  overhear(response: Response, inspect: (message: JsonObject) => void): Response {
    if (!response.body) return response;
    const read = (text: string): void => {
      const reading = readJson(Buffer.from(text), RAW_FIELDS);
      if (typeof reading === 'string' || !isObject(reading.value)) return;
      inspect(reading.value);
      this.keep(reading.value, reading.depth);
    };
    const onEvent = ({ event, data }: EventSourceMessage): void => {
      if (!event || event === 'message') read(data);
    };
    const events = isEventStream(response) && createParser({ onEvent });
    const decoder = new TextDecoder();
    let body = '';
    const reader = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, controller) => {
        const text = decoder.decode(chunk, { stream: true });
        if (events) events.feed(text);
        else body += text;
        controller.enqueue(chunk);
      },
      flush: () => read(body),
    });
    return new Response(response.body.pipeThrough(reader), response);
  }

  private keep(message: JsonObject, depth: number): void {
    const { id, result } = message;
    const passage = this.unanswered.get(idNumber(id));
    if (!passage || !(result instanceof RawJson)) return;
    // The SDK passes over what is malformed, and may take a later answer.
    if (!result.isObject || !isJSONRPCResultResponse({ ...message, result: {} })) return;
    this.unanswered.delete(passage.requestId);
    passage.answer = { result, depth };
  }
}
