// Calls that stand together, with the tags, code fences and list brackets around them.
import type { RequestedCall } from '../transcript.js';
import type { Cursor } from './cursor.js';
import { anyOf, CALL_CLOSERS, CALL_OPENERS } from './markup.js';
import { takeCall, type Spelled } from './spellings.js';

export interface CallRun {
  calls: RequestedCall[];
  unreadable?: string;
  /** Where the last call ends, or, without one, what cannot be read. */
  end: number;
  /** Whether something else has begun after it. */
  isFinished: boolean;
}

const FENCE = '```';
/** These open ordinary text too. */
const WRAPPERS = [
  '```json',
  '```xml',
  FENCE,
  '<tools>',
  '[',
  '{"tool_calls":',
  '{"tool_call":',
  '{"function_call":',
];
const OPENERS = [...CALL_OPENERS, ...WRAPPERS];
const MOST_OPENERS = 5;
const ANY_CLOSER = new RegExp(anyOf(CALL_CLOSERS), 'i');
const UNREADABLE_END = new RegExp(`(?=${ANY_CLOSER.source}|\\n\\n)`, 'gi');
/** How far words after a tag are held back, in case a closing tag shows that they were meant to be inside it. */
const LONGEST_INSIDE = 300;

/** Whether the tag that ends here is only named in a sentence. */
export function isMention(cursor: Cursor, closer: RegExp): boolean {
  if (cursor.sees(['`', '...', '…', ' and <'])) return true;
  const goesOnInWords = /^(['".,;:!?)]| ?\P{ASCII}| [A-Za-z])/u.test(cursor.ahead(2));
  return goesOnInWords && !closer.test(cursor.ahead(LONGEST_INSIDE));
}

class RunReader {
  /** What the open fences and brackets end with. */
  private readonly awaited: string[] = [];
  private isMarked = false;

  constructor(
    private readonly cursor: Cursor,
    private readonly toolNames: ReadonlySet<string>,
  ) {}

  read(): CallRun | undefined {
    const { cursor } = this;
    const calls: RequestedCall[] = [];
    for (let end = cursor.at; ; cursor.skipSpace()) {
      const start = cursor.at;
      const call = this.takeOne();
      if (!call || cursor.isUndecided) {
        const isFinished = !cursor.isUndecided && start < cursor.text.length;
        return calls.length > 0 ? { calls, end, isFinished } : undefined;
      }
      if (call === 'unreadable') return this.unreadable(calls, start, end);
      calls.push(call);
      end = this.takeClosers();
    }
  }

  private takeOne(): Spelled {
    const { cursor, awaited, toolNames } = this;
    this.isMarked &&= awaited.length > 0;
    let markerEnd: number | undefined;
    for (let count = 0, opener; count < MOST_OPENERS && (opener = cursor.take(OPENERS)); count++) {
      if (CALL_OPENERS.includes(opener)) [this.isMarked, markerEnd] = [true, cursor.at];
      if (opener.startsWith(FENCE)) awaited.push(FENCE);
      if (opener === '[') awaited.push(']');
      cursor.skipSpace();
    }
    const call = takeCall(cursor, { toolNames, isMarked: this.isMarked, isListed: awaited.includes(']') });
    if (call || markerEnd === undefined) return call;
    cursor.at = markerEnd;
    return isMention(cursor, ANY_CLOSER) ? undefined : 'unreadable';
  }

  /** Gives the end of the last one. */
  private takeClosers(): number {
    const { cursor, awaited } = this;
    for (;;) {
      const end = cursor.at;
      cursor.skipSpace();
      if (cursor.take([',', ';'])) continue;
      if (cursor.take(awaited.slice(-1))) awaited.pop();
      else if (cursor.take(CALL_CLOSERS)) this.isMarked = false;
      // Models that miscount write a brace too many.
      else if (!cursor.take(['}'])) return end;
    }
  }

  private unreadable(calls: RequestedCall[], start: number, lastEnd: number): CallRun | undefined {
    const { cursor, awaited } = this;
    if (this.isMarked) cursor.takeThrough(awaited.includes(FENCE) ? /(?=```)/g : UNREADABLE_END);
    const end = this.takeClosers();
    if (cursor.isUndecided) return calls.length > 0 ? { calls, end: lastEnd, isFinished: false } : undefined;
    const unreadable = cursor.text.slice(start, end);
    return { calls, unreadable, end: calls.length > 0 ? lastEnd : end, isFinished: cursor.peek() !== '' };
  }
}

/** Undefined if no call starts here, or if the cursor is left undecided about that. */
export function takeCallRun(cursor: Cursor, toolNames: ReadonlySet<string>): CallRun | undefined {
  return new RunReader(cursor, toolNames).read();
}
