// What a tool and its caller say to each other while a call runs. Nobody else hears it.
import { membersOf, objectOf, stringIn } from '../../base/json/members.js';
import { RawJson } from '../../base/json/raw-json.js';
import { isObject, type JsonObject } from '../../base/json/values.js';
import { clip } from '../../base/text/clip.js';
import { HubError } from '../../protocol/errors.js';
import { MAX_LOG_LINES } from '../../protocol/limits.js';
import { ELICITATION, LINE_LEVELS, QUESTION_KINDS, type LineLevel } from '../../protocol/questions.js';

const MAX_OPEN_QUESTIONS = 16;
const MAX_QUESTIONS = 1000;
const MAX_QUESTION_BYTES = 1024 * 1024;
const MAX_LOG_LINE_LENGTH = 16 * 1024;
const MAX_LOGGER_LENGTH = 200;

export interface Question {
  readonly method: string;
  readonly params: RawJson;
  /** The asker's own name for it, if it has one. */
  readonly key?: string;
}

export interface LogLine {
  readonly level: LineLevel;
  readonly logger?: string | undefined;
  readonly data: RawJson;
}

/** A door's way back to one caller, for one call, prompt or resource. */
export interface Respondent {
  /** What it can be asked, as MCP's client capabilities. */
  readonly capabilities: JsonObject;
  /** The least level of the log lines that it wants. Undefined: none. */
  readonly logLevel: LineLevel | undefined;
  /** `closed` aborts if the answer is no longer wanted. */
  ask(question: Question, closed: AbortSignal): Promise<RawJson>;
  log(line: LogLine): void;
}

/** The caller has not said that it can answer this kind of question. */
export class CannotAsk extends HubError {
  constructor(override readonly missingCapabilities: JsonObject) {
    const kinds = Object.keys(missingCapabilities).join();
    super(
      'TOOL_EXECUTION_FAILED',
      `The tool asks for more input (${kinds}), and this caller cannot be asked. Call it from a client that can answer, or give it all in the arguments if the tool allows.`,
    );
  }
}

const flawed = (what: string): HubError => new HubError('TOOL_EXECUTION_FAILED', what);
const closedError = (): HubError => new HubError('CANCELLED', 'The question was closed without an answer.');

/** The capability that the question takes, and the part of it. Throws for one that no caller could show. */
function needOf({ method, params }: Question): [kind: string, part?: string] {
  const kind = QUESTION_KINDS.get(method);
  if (!kind || !params.isObject)
    throw flawed(
      `A question needs "params", and one of the methods ${[...QUESTION_KINDS.keys()].join(', ')}.`,
    );
  if (params.size > MAX_QUESTION_BYTES)
    throw new HubError('MESSAGE_TOO_LARGE', 'The question is over 1 MiB. Ask a shorter one.');
  const { mode = 'form', message, requestedSchema, url, tools } = params.parse() as JsonObject;
  if (method !== ELICITATION) return kind === 'sampling' && tools ? [kind, 'tools'] : [kind];
  const isLink = mode === 'url' && typeof url === 'string' && /^https?:\/\//i.test(url) && URL.canParse(url);
  if (typeof message === 'string' && (isLink || (mode === 'form' && isObject(requestedSchema))))
    return [kind, mode];
  throw flawed(
    'A question needs a "message", and a "requestedSchema" or an http(s) "url". Correct the tool.',
  );
}

function missingFor(question: Question, capabilities: JsonObject = {}): JsonObject | undefined {
  const [kind, part] = needOf(question);
  const given = capabilities[kind];
  // A client that names no kind of elicitation takes forms.
  if (isObject(given) && (!part || given[part] || (part === 'form' && !given.url))) return undefined;
  return { [kind]: part ? { [part]: {} } : {} };
}

export function isAnswerTo({ method }: Question, answer: RawJson): boolean {
  if (method !== ELICITATION) return answer.isObject;
  if (answer.size > MAX_QUESTION_BYTES) return false;
  const { action, content } = membersOf(answer);
  const hasFitContent = !content || content.isObject || content.isNull;
  return hasFitContent && ['accept', 'decline', 'cancel'].includes(stringIn(action) ?? '');
}

/** An accepted form gets the default of each field that was left out. */
function withDefaults({ params }: Question, answer: RawJson): RawJson {
  const given = membersOf(answer);
  const { requestedSchema } = membersOf(params);
  if (!requestedSchema || stringIn(given.action) !== 'accept') return answer;
  const fields = Object.entries(membersOf(membersOf(requestedSchema).properties));
  const defaults = Object.fromEntries(fields.map(([name, field]) => [name, membersOf(field).default]));
  return objectOf({ ...given, content: objectOf({ ...defaults, ...membersOf(given.content) }) });
}

/** The questions and log lines of one call, prompt or resource read. */
export class Conversation {
  private readonly open = new Set<AbortController>();
  private asked = 0;
  private logged = 0;
  private pauses = 0;
  private isClosed = false;

  /** `onPaused` stops the wait for progress, or starts it afresh. */
  constructor(
    private readonly respondent: Respondent | undefined,
    private readonly onPaused: (isPaused: boolean) => void,
  ) {}

  get isPaused(): boolean {
    return this.pauses > 0;
  }

  get openQuestions(): number {
    return this.open.size;
  }

  /** Why the question cannot be put, if it cannot. */
  refusal(question: Question): HubError | undefined {
    if (this.isClosed) return closedError();
    if (this.open.size >= MAX_OPEN_QUESTIONS || this.asked >= MAX_QUESTIONS) {
      const message = `A call may have ${MAX_OPEN_QUESTIONS} questions open, and ask ${MAX_QUESTIONS} in all. Ask fewer.`;
      return new HubError('OVERLOADED', message);
    }
    try {
      const missing = missingFor(question, this.respondent?.capabilities);
      return missing && new CannotAsk(missing);
    } catch (error) {
      return error as HubError;
    }
  }

  /** Rejects with a `HubError`. `withdrawn` is the asker's way to close the question. */
  async ask(question: Question, withdrawn?: AbortSignal): Promise<RawJson> {
    const refusal = withdrawn?.aborted ? closedError() : this.refusal(question);
    if (refusal) throw refusal;
    const closing = new AbortController();
    withdrawn?.addEventListener('abort', () => closing.abort(), { signal: closing.signal });
    this.asked++;
    this.open.add(closing);
    const answer = await this.pauseDuring(
      new Promise<RawJson>((resolve, reject) => {
        closing.signal.addEventListener('abort', () => reject(closedError()));
        this.respondent!.ask(question, closing.signal).then(resolve, reject);
      }).finally(() => this.open.delete(closing)),
    );
    if (!isAnswerTo(question, answer))
      throw flawed("The caller's answer was not valid MCP, or was over 1 MiB. Ask again.");
    return question.method === ELICITATION ? withDefaults(question, answer) : answer;
  }

  async pauseDuring<Value>(wait: Promise<Value>): Promise<Value> {
    if (this.pauses++ === 0 && !this.isClosed) this.onPaused(true);
    try {
      return await wait;
    } finally {
      if (--this.pauses === 0 && !this.isClosed) this.onPaused(false);
    }
  }

  log({ level, logger, data }: LogLine): void {
    const least = this.respondent?.logLevel;
    if (this.isClosed || !least || LINE_LEVELS.indexOf(level) < LINE_LEVELS.indexOf(least)) return;
    if (++this.logged > MAX_LOG_LINES) return;
    this.respondent.log({
      level,
      logger: logger && clip(logger, MAX_LOGGER_LENGTH),
      data:
        data.size > MAX_LOG_LINE_LENGTH
          ? RawJson.of(clip(stringIn(data) ?? data.text(), MAX_LOG_LINE_LENGTH))
          : data,
    });
  }

  close(): void {
    this.isClosed = true;
    for (const closing of this.open) closing.abort();
  }
}
