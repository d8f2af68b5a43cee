// How a reply of many rounds reaches SillyTavern as the answer to its one request.
import { saveOpenChat } from './chat-file.js';
import { deferred } from '../../../base/async.js';
import { context, emit, onEvent, type ChatMessage } from '../context.js';
import { Refusal, type BackEnd } from './back-end.js';
import { modules } from './modules.js';
import { answerNextRequest } from './next-request.js';

export interface Written {
  /** All rounds' story, without the text of a message that is being continued. */
  readonly text: string;
  readonly reasoning: string;
}

export interface Outlet {
  /** What SillyTavern's request gets. */
  readonly response: Promise<Response>;
  /** The position in the chat of the reply's message, once there is one. */
  readonly index: number | undefined;
  /** Shows the reply as it grows, if it is streamed. */
  stream(written: Written): void;
  /** Makes the reply's message, if SillyTavern has not. */
  open(): Promise<void>;
  /** Puts the reply so far into that message at once. */
  draw(written: Written): Promise<void>;
  finish(written: Written): void;
  /** After Stop or an error. A message that is there stays. */
  breakOff(written: Written, error: unknown): Promise<void>;
  /** The user has left the chat, and nothing may be written into the one that is open now. */
  abandon(error: unknown): void;
}

const RESEND_MS = 500;

const respond = (body: unknown): Response => new Response(JSON.stringify(body));

/** SillyTavern does this only for a finished message that has no reasoning yet. `reasoning` is that of all rounds. */
function moveReasoningOut(message: ChatMessage, reasoning: string): void {
  const parsed =
    context().powerUserSettings.reasoning.auto_parse && modules.parseReasoningFromString(message.mes);
  const first = parsed ? parsed.reasoning : '';
  if (parsed) message.mes = parsed.content;
  message.extra!.reasoning = (
    reasoning.includes(first.trim()) ? reasoning : `${first}\n\n${reasoning}`
  ).trim();
}

abstract class BaseOutlet {
  index: number | undefined;
  protected readonly answer = deferred<Response>();
  readonly response = this.answer.promise;

  constructor(protected readonly backEnd: BackEnd) {}

  /** Leaves a failed request to SillyTavern, which tells the user as it does without tools. */
  protected fail(error: unknown): void {
    if (error instanceof Refusal) this.answer.resolve(new Response(error.body, error.response));
    else this.answer.reject(error);
  }
}

/** Takes the place of the generator from which SillyTavern reads a stream. */
export class StreamedOutlet extends BaseOutlet implements Outlet {
  private readonly processor = context().streamingProcessor!;
  private readonly isRead = deferred<void>();
  private change = deferred<void>();
  private latest: Written | undefined;
  private sent = { text: '', reasoning: '', at: Date.now() };
  private isOver = false;

  constructor(backEnd: BackEnd) {
    super(backEnd);
    // SillyTavern assigns its own once it has the response.
    Object.defineProperty(this.processor, 'generator', { get: () => () => this.frames(), set() {} });
    backEnd.onAccepted = () => {
      this.answer.resolve(new Response(''));
      return this.isRead.promise;
    };
  }

  open(): Promise<void> {
    return this.isRead.promise;
  }

  /** While a call streams in, the story stands still. It is sent again only in case SillyTavern skipped its end. */
  stream(written: Written): void {
    const { text, reasoning, at } = this.sent;
    const isSame = written.text === text && written.reasoning === reasoning;
    if (isSame && !this.isOver && Date.now() - at < RESEND_MS) return;
    this.sent = { ...written, at: Date.now() };
    this.latest = written;
    this.change.resolve();
  }

  /** SillyTavern skips frames that come too fast, and the last before a call must not be one of them. */
  async draw(written: Written): Promise<void> {
    const { processor } = this;
    processor.result = written.text;
    await processor.onProgressStreaming(processor.messageId, processor.continueMessage + written.text);
  }

  finish(written: Written): void {
    this.isOver = true;
    this.processor.result = written.text;
    this.stream(written);
  }

  async breakOff(written: Written, error: unknown): Promise<void> {
    if (this.index === undefined) return this.fail(error);
    // As Stop does. SillyTavern would not save the message after an error.
    if (!this.processor.abortController.signal.aborted) context().stopGeneration();
    this.finish(written);
  }

  abandon(error: unknown): void {
    this.processor.isStopped = this.isOver = true;
    this.change.resolve();
    this.answer.reject(error);
  }

  private async *frames(): AsyncIterable<object> {
    this.index = this.processor.messageId;
    this.isRead.resolve();
    while (this.latest || !this.isOver) {
      await this.change.promise;
      this.change = deferred();
      const { latest } = this;
      this.latest = undefined;
      if (!latest) continue;
      const state = { ...this.backEnd.state, reasoning: latest.reasoning };
      yield {
        text: latest.text,
        swipes: [],
        toolCalls: [],
        logprobs: this.backEnd.logprobs.splice(0),
        state,
      };
    }
  }
}

/**
 * Without streaming, SillyTavern makes the message only when it has the whole answer. So the first call gets a
 * draft, which shows the cards and is saved, and which makes way for SillyTavern's own message at the end.
 */
export class WholeOutlet extends BaseOutlet implements Outlet {
  private kind: 'message' | 'swipe' | 'continued' | undefined;

  /** `start` is the text of a message that is being continued. */
  constructor(
    backEnd: BackEnd,
    private readonly type: string,
    private readonly start: string,
  ) {
    super(backEnd);
  }

  async open(): Promise<void> {
    const { chat, saveReply } = context();
    const { length } = chat;
    // As for a stream, this tells no extension of the message yet.
    if (this.type !== 'continue') await saveReply({ type: this.type, getMessage: '', fromStreaming: true });
    this.kind = this.type === 'continue' ? 'continued' : chat.length > length ? 'message' : 'swipe';
    this.index = chat.length - 1;
  }

  stream(): void {}

  async draw({ text, reasoning }: Written): Promise<void> {
    const isContinue = this.kind === 'continued';
    const { chat, updateMessageBlock, scrollChatToBottom } = context();
    const message = chat[this.index!]!;
    message.mes = modules.cleanUpMessage({
      getMessage: this.start + text,
      isContinue,
      displayIncompleteSentences: true,
    });
    if (!isContinue) moveReasoningOut(message, reasoning);
    updateMessageBlock(this.index!, message);
    scrollChatToBottom();
  }

  finish(written: Written): void {
    const { lastAnswer, isHorde } = this.backEnd;
    const { text } = written;
    if (this.index !== undefined) this.replaceDraft(written);
    if (isHorde) {
      const [, worker_name, model] = /: (.*) \[(.*)\]$/.exec(String(lastAnswer.workerName)) ?? [];
      const status = { done: true, generations: [{ text, worker_name, model }] };
      answerNextRequest(/^\/api\/horde\/task-status$/, async () => respond(status));
      return this.answer.resolve(respond({ id: 'answered' }));
    }
    const isUnchanged = this.index === undefined && text === context().extractMessageFromData(lastAnswer);
    if (isUnchanged) return this.answer.resolve(respond(lastAnswer));
    // One shape in which SillyTavern finds the text, whichever back end it expects. Pictures by the model stay.
    const { choices, responseContent } = lastAnswer as {
      choices?: { message?: object }[];
      responseContent?: { parts?: { functionCall?: unknown }[] };
    };
    const message = { ...choices?.[0]?.message, content: text, tool_calls: undefined };
    const parts = responseContent?.parts?.filter(({ functionCall }) => !functionCall);
    const shapes = { choices: [{ index: 0, text, message }], results: [{ text }], output: text };
    this.answer.resolve(respond({ ...shapes, responseContent: parts && { parts } }));
  }

  async breakOff(written: Written, error: unknown): Promise<void> {
    const { index } = this;
    if (index === undefined) return this.fail(error);
    await this.draw(written);
    modules.syncMesToSwipe(index);
    await emit('MESSAGE_RECEIVED', index, this.type);
    await emit('CHARACTER_MESSAGE_RENDERED', index, this.type);
    await saveOpenChat();
    this.answer.reject(error);
  }

  abandon(error: unknown): void {
    this.answer.reject(error);
  }

  private replaceDraft({ reasoning }: Written): void {
    const { chat } = context();
    const index = this.index!;
    const draft = chat[index]!;
    const earlier = this.kind === 'continued' ? (draft.extra?.reasoning ?? '') : '';
    const element = this.kind === 'message' ? document.querySelector(`#chat .mes[mesid="${index}"]`) : null;
    if (this.kind === 'message') chat.pop();
    if (this.kind === 'swipe') for (const list of [draft.swipes, draft.swipe_info]) list!.pop();
    const adopt = (): void => {
      stopListening();
      element?.remove();
      const extra: ChatMessage['extra'] = {
        mcpHub: draft.extra?.mcpHub,
        mcpHubChanges: draft.extra?.mcpHubChanges,
        reasoning: reasoning.trim() || earlier,
      };
      Object.assign(chat[index]!.extra!, extra);
      if (this.kind !== 'continued') moveReasoningOut(chat[index]!, reasoning);
    };
    const stopListening = onEvent('MESSAGE_RECEIVED', adopt, 'first');
  }
}
