import { t } from '../i18n/translate.js';
import { context, onEvent, toast, type ChatMessage, type PromptMessage } from '../sillytavern/context.js';
import { watchChat } from '../sillytavern/open-chat.js';
import type { Offer } from '../tools/offer.js';
import { Budget } from './budget.js';
import { dropBareCaptions } from './images.js';
import { watchForcedLore } from './overhead.js';

const LAST_ROUND_NOTE = '\n[No more tools can be called in this turn. Answer with what you have.]';

/** One character's reply, through all its rounds of tool calls. */
export class Turn {
  readonly stopper = new AbortController();
  rounds = 0;
  budget: Budget | undefined;
  /** Whether the model was offered any of the hub's tools. */
  hasTools = false;
  isRunningTools = false;
  /** From the end of a round until SillyTavern begins the request that follows it. */
  continues = false;
  readonly hasLostChat = watchChat();

  get isStopped(): boolean {
    return this.stopper.signal.aborted;
  }

  get isOver(): boolean {
    return this.isStopped || this.hasLostChat();
  }
}

/** Follows SillyTavern's generations, which know neither that they form a turn nor that it was stopped. */
export class Turns {
  current: Turn | undefined;

  constructor(private readonly offer: Offer) {
    watchForcedLore();
    onEvent('GENERATION_STARTED', (type, _options, isDryRun) => {
      // Quiet generations are other extensions' work in the background.
      if (isDryRun || type === 'quiet') return;
      if (this.current?.continues) this.current.continues = false;
      else this.current = undefined;
    });
    onEvent('GENERATION_STOPPED', () => this.current?.stopper.abort());
    onEvent('CHAT_CHANGED', () => this.stopIfChatIsGone());
    onEvent('CHAT_COMPLETION_PROMPT_READY', ({ chat, dryRun }) => dryRun || this.finishPrompt(chat));
  }

  /** The manifest's `generate_interceptor`: runs before each prompt is built. */
  async intercept(
    history: ChatMessage[],
    limit: number,
    abort: (immediately: boolean) => void,
    type: string,
  ): Promise<void> {
    if (type === 'quiet') return;
    const turn = (this.current ??= new Turn());
    if (!turn.isOver && context().canPerformToolCalls(type)) {
      turn.budget = new Budget(this.offer, limit);
      // Stop must work even if tokens cannot be counted.
      await turn.budget.fitPrompt(history).catch(console.error);
      turn.hasTools ||= !this.offer.isEmpty;
    }
    if (turn.isOver) abort(true);
  }

  private finishPrompt(prompt: PromptMessage[]): void {
    dropBareCaptions(prompt);
    const turn = this.current;
    const limit = context().ToolManager.RECURSE_LIMIT;
    const lastResult = prompt.findLast(({ role }) => role === 'tool');
    if (!turn?.hasTools || turn.rounds < limit || typeof lastResult?.content !== 'string') return;
    // Said once. SillyTavern would ignore further calls and show an empty reply.
    turn.rounds = 0;
    lastResult.content += LAST_ROUND_NOTE;
    const text = t(
      'The model has used all {limit} rounds of tool calls for this reply. Send a message to let it go on, or raise “Tool Call Recurse Limit” under AI Response Configuration.',
      { limit },
    );
    toast('warning', text, { timeOut: 30_000 });
  }

  private stopIfChatIsGone(): void {
    const turn = this.current;
    const isBusy = turn?.isRunningTools || turn?.continues || 'generating' in document.body.dataset;
    if (!turn?.hasTools || !isBusy || turn.isStopped || !turn.hasLostChat()) return;
    const current = context();
    turn.stopper.abort();
    // A stream that is merely stopped writes what it has into whichever chat is open.
    if (current.streamingProcessor) current.streamingProcessor.isStopped = true;
    current.stopGeneration();
    current.activateSendButtons();
    toast('info', t('The reply was stopped, because you opened another chat.'));
  }
}
