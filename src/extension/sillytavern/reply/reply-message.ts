// The message of a reply in progress: its text, its record of calls, and saving both as they grow.
import { batched } from '../../../base/async.js';
import { partReasoning } from '../../reply/inline-reasoning.js';
import type { Transcript } from '../../reply/loop.js';
import {
  joinStories,
  readRecord,
  RECORD_VERSION,
  storeRounds,
  type StoredRound,
} from '../../reply/record.js';
import type { ReadOptions } from '../../reply/text/read.js';
import type { Round } from '../../reply/transcript.js';
import { showCallsOf } from '../cards.js';
import { context, type ChatMessage } from '../context.js';
import { watchChat } from '../open-chat.js';
import type { BackEnd } from './back-end.js';
import { ChatFile } from './chat-file.js';
import { modules } from './modules.js';
import { StreamedOutlet, WholeOutlet, type Outlet, type Written } from './outlet.js';
import { holdOverReload } from './reload.js';

/** Drawing and saving keep the page busy, so they wait until a quick call's next request has left. */
const SHOW_CALLS_AFTER_MS = 120;
const SAVE_STORY_AFTER_MS = 1000;

export class ReplyMessage implements Transcript {
  readonly rounds: Round[] = [];
  private readonly outlet: Outlet;
  private message: ChatMessage | undefined;
  /** Of a message that is being continued. */
  private readonly start: { text: string; reasoning: string; rounds: StoredRound[] };
  private readonly hasLeftChat = watchChat();
  private readonly file = new ChatFile();
  private isOver = false;
  private readonly showCallsSoon = batched(SHOW_CALLS_AFTER_MS, () => void this.showCalls());
  private readonly saveStorySoon = batched(SAVE_STORY_AFTER_MS, () => this.file.isSaving || this.save());

  /** `onLost` is told when the message can no longer be written to. */
  constructor(
    private readonly backEnd: BackEnd,
    type: string,
    private readonly reasoningTags: ReadOptions['reasoning'],
    private readonly onLost: () => void,
  ) {
    const continued = type === 'continue' ? context().chat.at(-1) : undefined;
    this.start = {
      text: continued?.mes ?? '',
      reasoning: continued?.extra?.reasoning ?? '',
      rounds: readRecord(continued?.extra?.mcpHub),
    };
    this.outlet = backEnd.isStreamed
      ? new StreamedOutlet(backEnd)
      : new WholeOutlet(backEnd, type, this.start.text);
    addEventListener('beforeunload', this.saveAtUnload);
  }

  get response(): Promise<Response> {
    return this.outlet.response;
  }

  get hasCalls(): boolean {
    return this.rounds.some(({ calls }) => calls.length > 0);
  }

  get isShown(): boolean {
    return this.outlet.index !== undefined;
  }

  /** The user has left the chat, or a script has deleted the message. */
  get isLost(): boolean {
    const { index } = this.outlet;
    if (this.hasLeftChat()) return true;
    if (index === undefined) return false;
    const current = context().chat[index];
    return !current || current !== (this.message ??= current);
  }

  storyChanged(): void {
    if (this.isLost) return this.onLost();
    this.outlet.stream(this.written());
    if (this.hasCalls && this.backEnd.isStreamed) this.saveStorySoon();
  }

  async callsChanged(): Promise<void> {
    if (!this.isLost && !this.isShown) await this.outlet.open();
    if (this.isLost) return this.onLost();
    this.keepRecord();
    this.showCallsSoon();
  }

  /** Without `error`, the reply is complete. */
  async end(error?: unknown): Promise<void> {
    this.isOver = true;
    // SillyTavern's own listener for that event stops the reply, and ours must still run after it.
    setTimeout(() => removeEventListener('beforeunload', this.saveAtUnload));
    // An earlier save must not land after the last.
    await this.file.saved;
    if (this.isLost) return this.abandon(error);
    if (error === undefined) this.outlet.finish(this.written());
    else await this.outlet.breakOff(this.written(), error);
    if (this.isShown) showCallsOf(this.outlet.index!);
  }

  private async showCalls(): Promise<void> {
    if (this.isOver || this.isLost) return;
    await this.outlet.draw(this.written());
    if (this.isOver || this.isLost) return;
    showCallsOf(this.outlet.index!);
    modules.syncMesToSwipe(this.outlet.index!);
    this.save();
  }

  private save(): void {
    if (!this.isOver && !this.isLost) this.file.save();
  }

  private readonly saveAtUnload = (): void => {
    if (!this.hasCalls || !this.message || this.isLost) return;
    this.writeInto(this.message);
    this.file.save();
    holdOverReload(this.outlet.index!, this.message);
  };

  private async abandon(error: unknown): Promise<void> {
    const { message, outlet } = this;
    outlet.abandon(error ?? new DOMException('The chat was left.', 'AbortError'));
    if (!message || !this.hasCalls || !this.hasLeftChat()) return;
    this.writeInto(message);
    await this.file.saveMessage(outlet.index!, message);
  }

  /** All that is known, without SillyTavern's help, which works only on the open chat. */
  private writeInto(message: ChatMessage): void {
    this.keepRecord();
    message.mes = joinStories(this.start.text, this.parted().stories).trim();
    const { swipes, swipe_info: info, swipe_id: swipe = 0 } = message;
    if (swipes) swipes[swipe] = message.mes;
    if (info?.[swipe]) info[swipe].extra = structuredClone(message.extra);
  }

  private keepRecord(): void {
    if (!this.message) return;
    const { stories } = this.parted();
    const rounds = this.rounds.map((round, index) => ({ ...round, story: stories[index]! }));
    const all = [...this.start.rounds, ...storeRounds(this.start.text, rounds)];
    (this.message.extra ??= {}).mcpHub = { version: RECORD_VERSION, rounds: all };
  }

  private parted(): { stories: string[]; thoughts: string[] } {
    const tags = context().powerUserSettings.reasoning.auto_parse ? this.reasoningTags : undefined;
    const parts = this.rounds.map(({ story }, index) =>
      partReasoning(story, tags && { ...tags, startsOpen: index === 0 && tags.startsOpen }),
    );
    return { stories: parts.map(({ story }) => story), thoughts: parts.map(({ reasoning }) => reasoning) };
  }

  /** SillyTavern takes the first round's reasoning out of the text itself, and would leave that of the others in. */
  private written(): Written {
    const { stories, thoughts } = this.parted();
    // The first round of a message with calls is long over when that is continued.
    const raw = this.start.rounds.length > 0 ? [] : [this.rounds[0]?.story ?? ''];
    const hasLaterThoughts = thoughts.slice(raw.length).some(Boolean);
    const reasoning = [this.backEnd.state.reasoning, ...(hasLaterThoughts ? thoughts : [])];
    if (reasoning.some(Boolean)) reasoning.unshift(this.start.reasoning);
    const story = joinStories(this.start.text, [...raw, ...stories.slice(raw.length)]);
    const text = story.startsWith(this.start.text)
      ? story.slice(this.start.text.length)
      : story.slice(this.start.text.trimEnd().length);
    return { text, reasoning: reasoning.filter(Boolean).join('\n\n') };
  }
}
