// One reply with tools, in place of the one request that SillyTavern has built.
import { messageOf } from '../../../base/errors.js';
import { t } from '../../i18n/translate.js';
import { Conversation, type ConversationParts } from '../../reply/conversation.js';
import { nativeDialect } from '../../reply/dialect.js';
import { runReply, type Ending, type Model } from '../../reply/loop.js';
import { followCalls } from '../cards.js';
import { context, onEvent, toast } from '../context.js';
import { Refusal, type BackEnd } from './back-end.js';
import { weightOf, type Modes } from './mode.js';
import type { Offer } from './offer.js';
import type { PromptFormat } from './prompt-format.js';
import { ReplyMessage } from './reply-message.js';
import type { Toolbox } from './toolbox.js';

export interface ReplyPlan {
  readonly type: string;
  readonly backEnd: BackEnd;
  readonly format: PromptFormat;
  readonly offer: Offer;
  readonly toolbox: Toolbox;
  readonly modes: Modes;
  readonly recent: readonly string[];
  /** SillyTavern's own, for this request. */
  readonly signal: AbortSignal | null | undefined;
}

async function converse(
  { backEnd, format, offer, toolbox, recent }: ReplyPlan,
  isNative: boolean,
): Promise<void> {
  const parts: ConversationParts = {
    ...format,
    ...(isNative && { dialect: nativeDialect(backEnd.provider) }),
    provider: isNative ? backEnd.provider : undefined,
    send: (request, signal) => backEnd.send(request, signal),
    candidates: offer.candidates,
    toolNames: offer.names,
    recent,
    pager: toolbox.pager,
    hasLinks: () => toolbox.links.hasLinks,
    expect: (name) => toolbox.warm(name),
  };
  toolbox.conversation = new Conversation(parts);
  if (await toolbox.conversation.prepare()) return;
  const text = t('The context has no room for tools. Raise its size under AI Response Configuration.');
  toast('warning', text, { preventDuplicates: true });
}

/** A model that is taught its tools in the prompt after all, if it refuses native ones. */
function modelFor(plan: ReplyPlan, message: ReplyMessage): Model {
  const { modes, toolbox } = plan;
  return {
    fitResults: (rounds) => toolbox.conversation.fitResults(rounds),
    async answer(...request) {
      if (request[0].length > 0) return toolbox.conversation.answer(...request);
      const isNative = modes.current.calls === 'native';
      await converse(plan, isNative);
      try {
        const answer = await toolbox.conversation.answer(...request);
        if (isNative) modes.noteRefusal(0);
        return answer;
      } catch (error) {
        const mayBeTaught = isNative && modes.choice === 'auto' && !message.rounds[0]!.story;
        const weight = mayBeTaught && error instanceof Refusal ? weightOf(error) : 0;
        if (weight === 0) throw error;
        await converse(plan, false);
        const answer = await toolbox.conversation.answer(...request);
        modes.noteRefusal(weight);
        return answer;
      }
    },
  };
}

function tellOf(ending: Ending, limit: number): void {
  if (ending === 'silent') {
    toast('warning', t('The model used tools, but wrote no reply. Press Continue, or swipe.'));
  } else if (ending === 'out of rounds') {
    const text = t(
      'The model has used all {limit} rounds of tool calls for this reply. Send a message to let it go on, or raise “Tool Call Recurse Limit” under AI Response Configuration.',
      { limit },
    );
    toast('warning', text, { timeOut: 30_000 });
  }
}

/** Resolves, as `fetch` does, to what SillyTavern reads as the model's answer. */
export function answerWithTools(plan: ReplyPlan): Promise<Response> {
  const stopper = new AbortController();
  const { signal } = stopper;
  const stop = (): void => stopper.abort();
  const leave = (): void => {
    if (signal.aborted) return;
    stop();
    // A stream that is merely stopped writes what it has into whichever chat is open.
    const { streamingProcessor, stopGeneration, activateSendButtons } = context();
    if (streamingProcessor) streamingProcessor.isStopped = true;
    stopGeneration();
    activateSendButtons();
    toast('info', t('The reply was stopped, because its chat or message is no longer open.'));
  };
  const message = new ReplyMessage(plan.backEnd, plan.type, plan.format.reasoning, leave);
  if (plan.signal?.aborted) stop();
  plan.signal?.addEventListener('abort', stop);
  const listeners = [
    onEvent('GENERATION_STOPPED', stop),
    onEvent('CHAT_CHANGED', () => message.isLost && leave()),
    followCalls(message.rounds),
  ];

  async function run(): Promise<void> {
    const maxRounds = context().ToolManager.RECURSE_LIMIT;
    const model = modelFor(plan, message);
    let failure: unknown;
    try {
      tellOf(
        await runReply({ model, tools: plan.toolbox, transcript: message, signal, maxRounds }),
        maxRounds,
      );
      signal.throwIfAborted();
    } catch (error) {
      failure = error;
      if (message.isShown && !signal.aborted) {
        const cause = messageOf(error);
        toast(
          'error',
          t('The model broke off: {cause}. The reply so far is kept; press Continue to go on.', { cause }),
        );
      }
    }
    for (const remove of listeners) remove();
    await message.end(failure);
  }
  run().catch(console.error);
  return message.response;
}
