// Calls that stand together, with the tags, code fences and list brackets around them.
import type { RequestedCall } from '../transcript.js';
import type { Cursor } from './cursor.js';
import { anyOf, CALL_CLOSERS, CALL_OPENERS } from './markup.js';
import { takeCall, type Setting } from './spellings.js';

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
const WRAPPERS = ['```json', '```xml', FENCE, '<tools>', '['];
const OPENERS = [...CALL_OPENERS, ...WRAPPERS];
const MOST_OPENERS = 5;
const ANY_CLOSER = new RegExp(anyOf(CALL_CLOSERS), 'gi');
/** How far words after a call's tag are held back, in case a closing tag shows that they were meant as a call. */
const LONGEST_WORDY_CALL = 300;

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
      const setting = this.takeOpeners();
      const inside = cursor.at;
      let call = takeCall(cursor, setting);
      if (!call && setting.isMarked && this.isWordyCall(start, inside)) call = 'unreadable';
      if (!call || cursor.isUndecided) {
        const isFinished = !cursor.isUndecided && start < cursor.text.length;
        return calls.length > 0 ? { calls, end, isFinished } : undefined;
      }
      if (call === 'unreadable') return this.unreadable(calls, start, end);
      calls.push(call);
      end = this.takeClosers();
    }
  }

  private takeOpeners(): Setting {
    const { cursor, awaited } = this;
    this.isMarked &&= awaited.length > 0;
    for (let count = 0, opener; count < MOST_OPENERS && (opener = cursor.take(OPENERS)); count++) {
      this.isMarked ||= CALL_OPENERS.includes(opener);
      if (opener.startsWith(FENCE)) awaited.push(FENCE);
      if (opener === '[') awaited.push(']');
      cursor.skipSpace();
    }
    return { toolNames: this.toolNames, isMarked: this.isMarked, isListed: awaited.includes(']') };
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

  /** A tag with nothing after it, or one that starts a line and is closed. Any other is part of a sentence. */
  private isWordyCall(start: number, inside: number): boolean {
    const { cursor } = this;
    const { text } = cursor;
    cursor.at = inside;
    if (!cursor.peek()) return start < inside;
    if (start === inside || (start > 0 && text[start - 1] !== '\n')) return false;
    const ahead = text.slice(inside, inside + LONGEST_WORDY_CALL);
    if (ahead.search(ANY_CLOSER) >= 0 || (this.awaited.includes(FENCE) && ahead.includes(FENCE))) return true;
    cursor.at += ahead.length;
    cursor.peek();
    return false;
  }

  private unreadable(calls: RequestedCall[], start: number, lastEnd: number): CallRun | undefined {
    const { cursor, awaited } = this;
    if (this.isMarked)
      cursor.takeThrough(
        awaited.includes(FENCE) ? /(?=```)/g : new RegExp(`(?=${ANY_CLOSER.source}|\\n\\n)`, 'gi'),
      );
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
