// Splits what a model without native calls has written into story and calls.
import type { RequestedCall } from '../transcript.js';
import { isMention, takeCallRun, type CallRun } from './call-run.js';
import { Cursor } from './cursor.js';
import { anyOf, CALL_OPENERS, NAME_TAGS, REASONING_TAGS, RESULT_TAGS } from './markup.js';
import { mayBecomeName } from './spellings.js';

export interface ReadOptions {
  toolNames: ReadonlySet<string>;
  /** Until then, a tail that could still become markup is held back, so that the story only ever grows. */
  isFinal: boolean;
  /** `startsOpen`: the prompt ended with the prefix. */
  reasoning?: { prefix: string; suffix: string; startsOpen: boolean };
}

export interface ReadText {
  /** The text before the first call. Reasoning stays in it, without the calls that it holds. */
  story: string;
  calls: RequestedCall[];
  /** What was plainly meant as a call. It comes after `calls`. */
  unreadable?: string;
  /** Where the last call ends; without one, where `unreadable` or the text does. */
  end: number;
  /** Text that will be dropped has begun, so the stream can be cut. */
  isFinished: boolean;
}

const MARKERS = [...CALL_OPENERS, ...NAME_TAGS];
const RESULT_OPENERS = [...RESULT_TAGS.keys()];
/** A sign that markup starts with, or a word before one. */
const CANDIDATE = '[<[{`◁]|(?<![\\w-])\\w[\\w.-]{0,200}(?=[:<[{(]|\\s{0,9}(?:[<{`]|$))';

class StoryReader {
  story = '';
  /** All before this is in the story, or left out of it. */
  private done = 0;
  /** Up to here the text is known to be other JSON, where only a marked call counts. */
  private dataEnd = 0;
  private isInCode = false;

  /** With no `reasoningTags`, the text is itself reasoning. */
  constructor(
    private readonly text: string,
    private readonly options: ReadOptions,
    private readonly reasoningTags?: ReadonlyMap<string, string>,
  ) {}

  read(): CallRun | undefined {
    const { text, options, reasoningTags } = this;
    const openers = [...(reasoningTags?.keys() ?? [])].sort((a, b) => b.length - a.length);
    const candidates = new RegExp(
      [CANDIDATE, ...openers.map((opener) => anyOf([opener[0]!]))].join('|'),
      'gi',
    );
    candidates.lastIndex = this.done;
    for (let match; (match = candidates.exec(text));) {
      const start = match.index;
      const cursor = new Cursor(text, options.isFinal, start);
      const opener = cursor.take(openers);
      if (opener && !cursor.isUndecided) {
        this.keep(cursor.at);
        if (!this.passReasoning([reasoningTags!.get(opener)!])) return undefined;
        candidates.lastIndex = this.done;
        continue;
      }
      const isResult = this.takeResult(cursor);
      const run = isResult ? undefined : this.takeCalls(cursor, match[0]);
      if (isResult || run || cursor.isUndecided) this.keep(start);
      if (run && reasoningTags) return run;
      if (cursor.isUndecided) return undefined;
      if (isResult || run) this.done = run?.end ?? cursor.at;
      const isFence = this.done <= start && text.startsWith('```', start);
      if (isFence) this.isInCode = !this.isInCode;
      candidates.lastIndex = Math.max(this.done, start + (isFence ? 3 : 1));
    }
    this.keep(text.length);
    return undefined;
  }

  /** False if the reasoning has not ended. */
  passReasoning(closers: readonly string[]): boolean {
    const { text, options } = this;
    const cursor = new Cursor(text, options.isFinal, this.done);
    const whole = cursor.takeThrough(new RegExp(anyOf(closers), 'gi'));
    const isFinal = options.isFinal || whole !== undefined;
    const thoughts = whole ?? text.slice(this.done, isFinal ? undefined : startOfPartial(text, closers));
    const inner = new StoryReader(thoughts, { ...options, isFinal });
    inner.read();
    this.story += inner.story;
    this.done += thoughts.length;
    if (isFinal) this.keep(cursor.at);
    return whole !== undefined;
  }

  private keep(end: number): void {
    this.story += this.text.slice(this.done, end);
    this.done = end;
  }

  /** Passes a result that the model made up. */
  private takeResult(cursor: Cursor): boolean {
    const start = cursor.at;
    const opener = cursor.take(RESULT_OPENERS);
    if (!opener) return false;
    const closer = anyOf([RESULT_TAGS.get(opener)!]);
    const isResult = !isMention(cursor, new RegExp(closer, 'i'));
    if (isResult) cursor.takeThrough(new RegExp(closer, 'gi'));
    else cursor.at = start;
    return isResult;
  }

  private takeCalls(cursor: Cursor, candidate: string): CallRun | undefined {
    const { text, options } = this;
    const start = cursor.at;
    const isQuoted = this.isInCode || start < this.dataEnd || text[start - 1] === '`';
    // Half a fence is held back too, so that each frame counts the same fences.
    cursor.sees(['```']);
    if (isQuoted && !cursor.sees(MARKERS)) return undefined;
    const isLastWord = /^\w/.test(candidate) && start + candidate.length === text.length;
    if (isLastWord && !mayBecomeName(candidate, options.toolNames)) return undefined;
    const run = takeCallRun(cursor, options.toolNames);
    if (!run && candidate === '{') this.dataEnd = cursor.at;
    return run;
  }
}

/** Where a tail starts that could become one of the tags. */
function startOfPartial(text: string, tags: readonly string[]): number {
  const longest = Math.max(...tags.map((tag) => tag.length));
  const cursor = new Cursor(text, false, Math.max(0, text.length - longest));
  for (; cursor.at < text.length; cursor.at++) {
    cursor.sees(tags);
    if (cursor.isUndecided) break;
  }
  return cursor.at;
}

/** `raw` is all that the model has written in this round. */
export function readText(raw: string, options: ReadOptions): ReadText {
  const { prefix = '', suffix = '', startsOpen = false } = options.reasoning ?? {};
  const [opener, closer] = [prefix.trim().toLowerCase(), suffix.trim().toLowerCase()];
  const tags = new Map(REASONING_TAGS);
  if (opener && closer) tags.set(opener, closer);
  const reader = new StoryReader(raw, options, tags);
  const isThinking =
    startsOpen && !reader.passReasoning([closer, ...REASONING_TAGS.values()].filter(Boolean));
  const run = isThinking ? undefined : reader.read();
  return { story: reader.story, calls: [], end: raw.length, isFinished: false, ...run };
}
