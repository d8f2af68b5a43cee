// The `memory` tool: what a model is told of it, and what it is answered.
import { parseJson, recordOf } from '../../base/json/values.js';
import type { ToolInfo } from '../../protocol/messages.js';
import { argumentsToSend } from '../model/arguments.js';
import { tidy } from './book.js';
import type { Relevance } from './relevance.js';

export const LONGEST_MEMORY = 400;
const MOST_MEMORIES = 10_000;
const MOST_LISTED = 8;
/** In bytes of UTF-8, which follow tokens in every script more closely than characters do: 3 or 4 make one. */
const LONGEST_LIST = 1200;

export const MEMORY_TOOL = {
  /** Its switch is stored under this, which no tool of the hub can be called. Models see the title. */
  name: 'extension:memory',
  title: 'memory',
  source: 'extension',
  revision: '1',
  description: 'Your own memory, which lasts across chats. Remember facts that will matter later.',
  schema: {
    type: 'object',
    properties: {
      action: { type: 'string', enum: ['remember', 'recall', 'forget'] },
      text: { type: 'string', description: 'One short fact with names in it, or words to find one by' },
    },
    required: ['action', 'text'],
  },
} satisfies ToolInfo;

export interface Answer {
  readonly result: string;
  /** What to note in the book. */
  readonly change?: { readonly text: string; readonly forgets?: true };
}

/** The first of `texts` that fit in `room` bytes, and always one, a line each. */
export function listed(texts: readonly string[], room = LONGEST_LIST): string {
  const encoder = new TextEncoder();
  let left = Math.min(room, LONGEST_LIST);
  return texts
    .slice(0, MOST_LISTED)
    .map(
      (text) =>
        `- ${tidy(text)
          .slice(0, LONGEST_MEMORY)
          .replace(/\p{Cs}$/u, '')}`,
    )
    .filter((line, index) => (left -= encoder.encode(line).length) >= 0 || index === 0)
    .join('\n');
}

function remember(text: string, texts: readonly string[]): Answer {
  if (text.length > LONGEST_MEMORY)
    throw new Error(
      `A memory has at most ${LONGEST_MEMORY} characters. Shorten it, or make one call a fact.`,
    );
  if (texts.length >= MOST_MEMORIES && !texts.includes(text))
    throw new Error(`You have ${MOST_MEMORIES} memories, which is the most. Forget one first.`);
  return { result: `Remembered: ${text}`, change: { text } };
}

function recall(query: string, texts: readonly string[], relevance: Relevance): Answer {
  if (texts.length === 0) return { result: 'You have no memories yet.' };
  const found = relevance.rank(texts, [query]);
  if (found.length > 0) return { result: listed(found) };
  return { result: `${query && 'No memory has these words. '}Your latest:\n${listed(texts.toReversed())}` };
}

/** Never on a guess: the words must fit one memory alone. */
function forget(query: string, texts: readonly string[], relevance: Relevance): Answer {
  const exact = texts.filter((text) => text === query || `- ${text}` === query);
  const [text, other] = exact.length > 0 ? exact : relevance.containing(texts, query);
  if (text !== undefined && other === undefined)
    return { result: `Forgot: ${text}`, change: { text, forgets: true } };
  const near = relevance.rank(texts, [query]);
  if (near.length === 0) throw new Error('No memory has these words. Use "recall" to see what you have.');
  throw new Error(`Nothing was forgotten. Call again with the whole text of one of these:\n${listed(near)}`);
}

const ACTIONS = new Map([
  ['remember', remember],
  ['recall', recall],
  ['forget', forget],
]);

/** `texts` is what the character knows. Errors are worded for the model. */
export function answerCall(args: string, texts: readonly string[], relevance: Relevance): Answer {
  const given = parseJson(argumentsToSend(args, MEMORY_TOOL.schema));
  const { action, text = '' } = recordOf(given);
  const act = typeof action === 'string' && ACTIONS.get(action.trim().toLowerCase());
  const words = typeof text === 'string' ? tidy(text) : '';
  if (act && (words || act === recall)) return act(words, texts, relevance);
  throw new Error(
    'Give "action" (remember, recall or forget) and "text", as in {"action": "remember", "text": "Ann has a red horse."}',
  );
}
