// Counting the tokens of a prompt. Each count may be a request, so a prompt that plainly fits is not counted.
import { listOf } from '../../base/json/values.js';
import { mostTokens, type CountTokens } from './cut.js';
import { textOf } from './pieces.js';
import type { Message } from './transcript.js';

/** What a large picture costs at the dearest providers. */
export const TOKENS_AN_IMAGE = 1600;
/** A role and its separators. */
const MOST_TOKENS_A_MESSAGE = 8;

export interface Tokenizer {
  readonly text: CountTokens;
  /** With what a provider adds to each. SillyTavern has just counted the chat's, and remembers them. */
  message(message: Message & { content: string }): Promise<number>;
}

/** Calls and reasoning cost tokens too, so they are counted as content. */
function countable(message: Message): Message & { content: string } {
  const { role, name, content: _content, ...others } = message;
  const fields = Object.keys(others).length > 0 ? JSON.stringify(Object.values(others)) : '';
  return { role, content: textOf(message) + fields, ...(name && { name }) };
}

const imageTokens = ({ content }: Message): number =>
  listOf(content).filter((part) => (part as { type?: unknown }).type !== 'text').length * TOKENS_AN_IMAGE;

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

export class Meter {
  private readonly known = new WeakMap<Message, number>();

  constructor(private readonly tokenizer: Tokenizer) {}

  /** Never too few, and exact for messages that have been counted. */
  atMost(messages: readonly Message[]): number {
    const bound = (message: Message): number =>
      mostTokens(countable(message).content) + MOST_TOKENS_A_MESSAGE + imageTokens(message);
    return sum(messages.map((message) => this.known.get(message) ?? bound(message)));
  }

  async count(messages: readonly Message[]): Promise<number> {
    const unknown = messages.filter((message) => !this.known.has(message));
    const counts = await Promise.all(unknown.map((message) => this.tokenizer.message(countable(message))));
    for (const [index, message] of unknown.entries()) {
      this.known.set(message, counts[index]! + imageTokens(message));
    }
    return this.atMost(messages);
  }

  /** The tokens that are left of `limit`. Exact only if that is fewer than `enough`. */
  async left(limit: number, messages: readonly Message[], enough = 0): Promise<number> {
    const surely = limit - this.atMost(messages);
    return surely >= enough ? surely : limit - (await this.count(messages));
  }
}
