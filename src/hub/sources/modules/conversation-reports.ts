// Passes a module's questions and log lines on to its caller.
import { messageOf } from '../../../base/errors.js';
import { objectOf } from '../../../base/json/members.js';
import { RawJson } from '../../../base/json/raw-json.js';
import { readJson } from '../../../base/json/read.js';
import { ELICITATION } from '../../../protocol/questions.js';
import type { Conversation, LogLine } from '../../core/conversation.js';

type Fields = Pick<LogLine, 'level'> & {
  readonly number: number;
  readonly params?: RawJson;
  readonly data?: RawJson;
};

const fieldsOf = (body: Buffer): Fields =>
  (readJson(body, { keys: ['params', 'data'] }) as { value: Fields }).value;

export function passLogLine(conversation: Conversation, body: Buffer): void {
  const { level, data = RawJson.NULL } = fieldsOf(body);
  conversation.log({ level, data });
}

/** Resolves to the body of the `answer` order. A question that cannot be put counts as cancelled. */
export async function passQuestion(conversation: Conversation, body: Buffer): Promise<RawJson> {
  const { number, params = RawJson.NULL } = fieldsOf(body);
  const result = await conversation
    .ask({ method: ELICITATION, params })
    .catch((error: unknown) => ({ action: 'cancel', reason: messageOf(error) }));
  return objectOf({ number, result });
}
