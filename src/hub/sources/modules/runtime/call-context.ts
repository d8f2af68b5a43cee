import { clip } from '../../../../base/text/clip.js';
import { MAX_LOG_LINES } from '../../../../protocol/limits.js';
import type { Progress, StoryContext } from '../../../../protocol/messages.js';
import { isLineLevel, LINE_LEVELS } from '../../../../protocol/questions.js';
import { Report } from '../frames.js';
import { MAX_MESSAGE_LENGTH } from './error-text.js';
import { stringifyExactly } from './exact-json.js';
import { flush, report } from './reports.js';

/** More would only be a loop flooding every client. */
const MAX_PROGRESS_PER_SECOND = 100;

const CLOSED = { action: 'cancel', reason: 'The call has ended.' };

const finite = (value: unknown): number | undefined => (Number.isFinite(value) ? Number(value) : undefined);

function asProgress(update: unknown): Progress {
  const fields = typeof update === 'object' ? update : { message: update };
  const { message, progress, total } = (fields ?? {}) as Record<string, string | number | undefined>;
  return {
    message: message === undefined ? undefined : clip(String(message), MAX_MESSAGE_LENGTH),
    progress: finite(progress),
    total: finite(total),
  };
}

function asText(text: unknown, takenBy: string): string {
  if (typeof text === 'string' || typeof text === 'number') return String(text);
  throw new TypeError(`${takenBy}() takes text. Correct the tool's file.`);
}

/** What a call brings of the story. Only a stateful tool gets a state. */
export interface Story {
  readonly context: StoryContext;
  readonly state?: object;
}

/** One call that has begun. */
export class Execution {
  hasEnded = false;
  isAborted = false;
  state: object | undefined;
  display: string | undefined;
  pin: string | undefined;
  private controller: AbortController | undefined;
  private secondStartedAt = -Infinity;
  private progressThisSecond = 0;
  private asked = 0;
  private logged = 0;
  private questions: Map<number, (result: object) => void> | undefined;

  constructor(readonly id: number) {}

  /** Made on first use: it costs more than all the rest of a call. */
  get signal(): AbortSignal {
    return (this.controller ??= new AbortController()).signal;
  }

  abort(): void {
    this.isAborted = true;
    (this.controller ??= new AbortController()).abort();
    for (const number of this.questions?.keys() ?? []) this.answered(number, CLOSED);
  }

  async ask(params: unknown): Promise<object> {
    if (this.hasEnded || this.isAborted) return CLOSED;
    const number = ++this.asked;
    report(Report.question, this.id, stringifyExactly({ number, params }));
    return new Promise((resolve) => (this.questions ??= new Map()).set(number, resolve));
  }

  answered(number: number, result: object): void {
    this.questions?.get(number)?.(result);
    this.questions?.delete(number);
  }

  log(data: unknown, level: unknown = 'info'): void {
    if (!isLineLevel(level))
      throw new TypeError(
        `log() takes one of the levels ${LINE_LEVELS.join(', ')}. Correct the tool's file.`,
      );
    if (!this.hasEnded && !this.isAborted && ++this.logged <= MAX_LOG_LINES)
      report(Report.log, this.id, stringifyExactly({ level, data: data ?? null }));
  }

  progress(update: unknown): void {
    const now = performance.now();
    if (now - this.secondStartedAt >= 1000) [this.secondStartedAt, this.progressThisSecond] = [now, 0];
    if (this.hasEnded || this.isAborted || ++this.progressThisSecond > MAX_PROGRESS_PER_SECOND) return;
    report(Report.progress, this.id, asProgress(update));
    flush();
  }
}

export interface CallContext extends Story {
  readonly signal: AbortSignal;
  readonly progress: (update?: unknown) => void;
  readonly ask: (params: unknown) => Promise<object>;
  readonly log: (data: unknown, level?: unknown) => void;
  readonly display: (text: unknown) => void;
  readonly pin: (text: unknown) => void;
}

/** The second argument of `execute`. */
export function contextOf(execution: Execution, story: Story | undefined): CallContext {
  execution.state = story?.state;
  return {
    get signal() {
      return execution.signal;
    },
    progress: (update) => execution.progress(update),
    ask: (params) => execution.ask(params),
    log: (data, level) => execution.log(data, level),
    context: story?.context ?? {},
    state: execution.state,
    display: (text) => void (execution.display = asText(text, 'display')),
    pin: (text) => void (execution.pin = asText(text, 'pin')),
  };
}
