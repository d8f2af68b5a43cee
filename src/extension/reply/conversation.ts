// The model as the loop sees it: what each request holds, and what is read from its answer.
import type { Dialect } from './dialect.js';
import { READ_LINK } from './links.js';
import { tell, type Answer, type Calling, type Model } from './loop.js';
import type { Tokenizer } from './meter.js';
import type { Provider } from './native/provider.js';
import { NativeReader } from './native/read.js';
import { READ_MORE, type Pager } from './pager.js';
import type { Pieces } from './pieces.js';
import { Prompt } from './prompt.js';
import { FIND_TOOLS, Selection, type Candidate } from './selection.js';
import { readText, type ReadOptions } from './text/read.js';
import { defuse } from './text/write.js';
import type { Definition, Message, Round } from './transcript.js';

export interface Request {
  readonly messages: readonly Message[];
  readonly definitions: readonly Definition[];
  readonly isNative: boolean;
  readonly calling: Calling;
  readonly isFollowUp: boolean;
}

export interface Chunk {
  /** What is new. */
  readonly text: string;
  /** The provider's own message, with any native calls. */
  readonly json: string;
}

export interface ConversationParts extends Pieces {
  /** Leaving the iteration ends the request. */
  send(request: Request, signal: AbortSignal): AsyncIterable<Chunk>;
  readonly dialect: Dialect;
  /** Set for native calls. */
  readonly provider: Provider | undefined;
  readonly isPlainText: boolean;
  readonly limit: number;
  readonly tokenizer: Tokenizer;
  readonly reasoning: ReadOptions['reasoning'];
  readonly candidates: readonly Candidate[];
  /** Every name that calls a tool, in view or not. */
  readonly toolNames: ReadonlySet<string>;
  readonly recent: readonly string[];
  readonly pager: Pager;
  /** Whether a result in the prompt links to a resource that may be read. */
  hasLinks(): boolean;
  /** Hears of a tool as soon as the model has named it. */
  expect(name: string): void;
}

/** What a request has spent on tools, in tokens. */
export interface Spent {
  readonly definitions: number;
  readonly oldCalls: number;
}

/** Ends the prompt of the one more try, so that the model can only go on with a call. */
const CALL_OPENING = '<tool_call>';

export class Conversation implements Model {
  readonly selection: Selection;
  private readonly prompt: Prompt;
  /** As in the first request. Tools that are found later are taught by the search's result. */
  private teaching = '';
  /** Of the servers whose tools the first request has. */
  private instructions = '';
  private knowsReadLink = false;
  private readonly toolNames: Set<string>;

  constructor(private readonly parts: ConversationParts) {
    const { candidates, recent, limit, dialect, tokenizer } = parts;
    this.prompt = new Prompt(parts);
    this.toolNames = new Set([...parts.toolNames, FIND_TOOLS, READ_MORE.name, READ_LINK.name]);
    this.selection = new Selection({
      candidates,
      recent,
      contextTokens: limit,
      room: (wanted) => this.prompt.roomForDefinitions(wanted),
      describe: dialect.describe,
      count: tokenizer.text,
    });
  }

  get dialect(): Dialect {
    return this.parts.dialect;
  }

  /** Once, before the first request. Resolves to whether any tool has room. */
  async prepare(): Promise<boolean> {
    await this.selection.choose();
    this.knowsReadLink = this.selection.definitions.length > 0 && this.parts.hasLinks();
    const definitions = [...this.selection.definitions, ...(this.knowsReadLink ? [READ_LINK] : [])];
    this.instructions = this.selection.takeInstructions();
    if (definitions.length > 0) this.teaching = this.dialect.describe(definitions, this.instructions);
    this.prompt.setDefinitions(this.teaching);
    await this.prompt.prepare();
    return definitions.length > 0;
  }

  async answer(
    rounds: readonly Round[],
    calling: Calling,
    onStory: (story: string) => void,
    signal: AbortSignal,
  ): Promise<Answer> {
    const { parts, toolNames } = this;
    const { provider } = parts;
    const isFollowUp = rounds.length > 0;
    let raw = calling === 'required' && parts.isPlainText ? CALL_OPENING : '';
    const messages = await this.messagesFor(rounds);
    if (raw) messages.push({ role: 'assistant', content: raw });

    const native = provider && new NativeReader(provider, [...toolNames]);
    const startsOpen = !isFollowUp && parts.reasoning?.startsOpen === true;
    const options = { toolNames, reasoning: parts.reasoning && { ...parts.reasoning, startsOpen } };
    const request = { messages, definitions: this.definitions(), isNative: !!native, calling, isFollowUp };
    for await (const { text, json } of parts.send(request, signal)) {
      raw += text;
      native?.read(json);
      const read = readText(raw, { ...options, isFinal: false });
      onStory(read.story);
      for (const { name } of [...(native?.calls ?? []), ...read.calls]) parts.expect(name);
      if (read.isFinished && !native) break;
    }

    const { story, calls, unreadable, end } = readText(raw, { ...options, isFinal: true });
    if (native && native.calls.length > 0) return { story, calls: native.calls, echo: native.echo };
    // A model with native calls may write one as text all the same. It goes back as a native one.
    return { story, calls, unreadable, written: native ? undefined : raw.slice(0, end) };
  }

  async fitResults(rounds: readonly Round[]): Promise<void> {
    const { pager, tokenizer, provider } = this.parts;
    if (!this.knowsReadLink && this.parts.hasLinks()) {
      this.knowsReadLink = true;
      if (!provider)
        tell(rounds.at(-1)!, `You can now call:\n${this.dialect.describeFound([READ_LINK], '')}`);
    }
    this.prompt.setDefinitions(this.definitionsText());
    await pager.fit(rounds.at(-1)!.calls, await this.prompt.roomForResults(rounds), tokenizer.text);
  }

  /** Of the last request. */
  async spent(): Promise<Spent> {
    const withFound = this.selection.instructionsTaken.slice(1).join('');
    const definitions = await this.parts.tokenizer.text(this.definitionsText() + withFound);
    return { definitions, oldCalls: await this.prompt.oldCallTokens() };
  }

  private definitions(): Definition[] {
    return [
      ...this.selection.definitions,
      ...(this.parts.pager.hasMore ? [READ_MORE] : []),
      ...(this.knowsReadLink ? [READ_LINK] : []),
    ];
  }

  private definitionsText(): string {
    return this.parts.provider && this.teaching
      ? this.dialect.describe(this.definitions(), this.instructions)
      : this.teaching;
  }

  private messagesFor(rounds: readonly Round[]): Promise<Message[]> {
    const { provider, chatStart } = this.parts;
    this.prompt.setDefinitions(this.definitionsText());
    const content = provider ? defuse(this.instructions, []) : this.teaching;
    const message = { role: 'system', content };
    return this.prompt.messagesFor(rounds, content ? { before: chatStart, message } : undefined);
  }
}
