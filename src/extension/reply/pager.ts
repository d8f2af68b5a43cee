// A result that is too long reaches the model a page at a time. The whole text lives as long as the reply.
import { parseJson, recordOf } from '../../base/json/values.js';
import { cutToShare, startInBytes, type CountTokens } from './cut.js';
import type { Call, Definition } from './transcript.js';

/** For all that the chat keeps of one call's result. */
export const MAX_RESULT_BYTES = 64 * 1024;
const NOTE_BYTES = 200;
const NOTE_TOKENS = 50;

export const READ_MORE: Definition = {
  name: 'read_more',
  description: 'Gives the next part of a result that was cut.',
  parameters: {
    type: 'object',
    properties: { result: { type: 'integer' }, from: { type: 'integer' } },
    required: ['result', 'from'],
  },
};

interface Whole {
  readonly text: string;
  /** Where the last page ended. */
  readUpTo: number;
}

interface Page {
  readonly whole: Whole;
  readonly from: number;
  length: number;
}

export class Pager {
  /** A model names one by its position here, counted from 1. */
  private readonly cut: Whole[] = [];
  private readonly pages = new Map<Call, Page>();

  get hasMore(): boolean {
    return this.cut.length > 0;
  }

  /** What the model reads of a call's result, until `fit` shortens it. */
  firstPage(call: Call, text: string): string {
    return this.open(call, { text, readUpTo: 0 }, 0);
  }

  /** Answers a call of `READ_MORE`. Without arguments, it goes on with the result that was cut last. */
  nextPage(call: Call): string {
    const args = parseJson(call.args);
    const { result = this.cut.length, from: given } = recordOf(args);
    const whole = this.cut[Number(result) - 1];
    if (!whole) throw new Error('No such result was cut in this reply. Call its tool again.');
    const from = Number(given ?? whole.readUpTo);
    if (!(Number.isInteger(from) && from >= 0 && from < whole.text.length)) {
      throw new Error(`That result has ${whole.text.length} characters. Give a "from" below that.`);
    }
    // Not from the middle of an emoji.
    return this.open(call, whole, /[\udc00-\udfff]/.test(whole.text[from]!) ? from - 1 : from);
  }

  /** Shortens these calls' results to `tokens` together. */
  async fit(calls: readonly Call[], tokens: number, count: CountTokens): Promise<void> {
    const paged = calls.filter((call) => this.pages.has(call));
    const pages = paged.map((call) => this.pages.get(call)!);
    const texts = pages.map(({ whole, from, length }) => whole.text.slice(from, from + length));
    const starts = await cutToShare(tokens, texts, NOTE_TOKENS, count);
    for (const [index, page] of pages.entries()) {
      page.length = starts[index]!.length;
      paged[index]!.result = this.write(page);
    }
  }

  private open(call: Call, whole: Whole, from: number): string {
    const { length } = startInBytes(whole.text.slice(from), MAX_RESULT_BYTES - NOTE_BYTES);
    const page = { whole, from, length };
    this.pages.set(call, page);
    return this.write(page);
  }

  private write({ whole, from, length }: Page): string {
    const end = (whole.readUpTo = from + length);
    const text = whole.text.slice(from, end);
    if (end === whole.text.length) return text;
    const result = this.cut.indexOf(whole) + 1 || this.cut.push(whole);
    const args = JSON.stringify({ result, from: end });
    return `${text}\n[Cut at ${end} of ${whole.text.length} characters. If you need more, call ${READ_MORE.name} with ${args}.]`;
  }
}
