// Follows SillyTavern's generations, and takes over each that gets tools. All others are left as they are.
import { Emitter } from '../../../base/emitter.js';
import type { ToolInfo } from '../../../protocol/messages.js';
import { t } from '../../i18n/translate.js';
import { MEMORY_TOOL } from '../../memory/tool.js';
import type { Spent } from '../../reply/conversation.js';
import type { Preferences } from '../../tools/preferences.js';
import { context, onEvent, toast } from '../context.js';
import { showMemories, type Memories } from '../memory/memories.js';
import { recallCalls, type HistoryEntry } from './history.js';
import { loadModules } from './modules.js';
import { answerNextRequest, GENERATE_ROUTE } from './next-request.js';
import { isHarmless, Offer, otherExtensionsTools } from './offer.js';
import type { Pending, takeOver, TakeOverParts } from './take-over.js';
import type { Toolbox } from './toolbox.js';

interface RepliesParts extends TakeOverParts {
  readonly preferences: Preferences;
  readonly memories: Memories;
}

/** A quarter of the extension's code serves only replies with tools, so the page loads without it. */
async function loadTakeOver(): Promise<{ takeOver: typeof takeOver } | undefined> {
  try {
    return await import('./take-over.js');
  } catch {
    toast('error', t('This reply has no tools, since a part of MCP Hub did not load. Reload the page.'));
    return undefined;
  }
}

export class Replies {
  /** After each reply with tools. */
  readonly ended: Emitter = new Emitter();
  private last: Toolbox | undefined;
  private pending: (Pending & { readonly takeOver: typeof takeOver }) | undefined;
  /** Other extensions' prompts that are being built. No event says whose a finished prompt is. */
  private quietPrompts = 0;
  private giveUp = (): void => {};
  private isOutageAnnounced = false;

  constructor(private readonly parts: RepliesParts) {
    parts.connection.connected.listen(() => (this.isOutageAnnounced = false));
    // SillyTavern takes reasoning without any text for unfinished, and would continue the story inside it.
    onEvent('GENERATION_AFTER_COMMANDS', (type) => {
      const last = context().chat.at(-1);
      if (type === 'continue' && last?.extra?.mcpHub && last.extra.reasoning) last.mes ||= ' ';
    });
    onEvent('GENERATE_BEFORE_COMBINE_PROMPTS', ({ finalMesSend, mesExmString, generatedPromptCache }) => {
      if (!this.pending || this.quietPrompts > 0) return;
      const turns = finalMesSend.filter(({ injected }) => !injected).map(({ message }) => message);
      const continued = this.pending.type === 'continue' ? [generatedPromptCache] : [];
      this.pending.textParts ??= { examples: mesExmString, turns: [...turns, ...continued] };
    });
    onEvent('GENERATE_AFTER_DATA', (_data, isDryRun) => isDryRun || this.awaitRequest());
    // After Stop the request may never be made, and the next one is then another extension's.
    onEvent('GENERATION_STOPPED', () => {
      this.forgetPending();
      this.quietPrompts = 0;
    });
    onEvent('GENERATION_ENDED', () => this.ended.emit());
    // A new swipe starts with the `extra` of the one before.
    onEvent('MESSAGE_SWIPED', (index) => {
      const { swipe_id: swipe = 0, swipes = [], extra } = context().chat[index] ?? {};
      if (swipe >= swipes.length) delete extra?.mcpHub;
    });
  }

  /** What the last request with tools has spent on them. */
  lastSpent(): Promise<Spent> | undefined {
    return this.last?.conversation?.spent();
  }

  /** The manifest's `generate_interceptor`: runs before each prompt is built, on a copy of the chat. */
  async intercept(history: HistoryEntry[], limit: number, _abort: unknown, type = 'normal'): Promise<void> {
    showMemories(undefined);
    if (type === 'quiet') {
      this.quietPrompts++;
      return;
    }
    this.forgetPending();
    const isContinued = type === 'continue';
    if (type === 'impersonate' || (isContinued && history.at(-1)?.is_user)) return;
    const tools = await this.usableTools();
    const { toolSets, preferences, memories, modes } = this.parts;
    const mind = modes.current.calls === 'none' ? undefined : await memories.ofSpeaker(history, limit);
    if (mind) tools.push(MEMORY_TOOL);
    const isOn = toolSets.resolve();
    if (!tools.some(({ name }) => isOn(name))) return;

    const [others, code] = await Promise.all([otherExtensionsTools(), loadTakeOver(), loadModules()]);
    if (!code) return;
    const choices = { isOn, isAlwaysInView: preferences.marks('alwaysInView') };
    const offer = new Offer(tools, others, choices, this.parts.connection.servers);
    const isHorde = context().mainApi === 'koboldhorde';
    const recent = recallCalls(history, {
      repliesKept: preferences.repliesKept,
      isContinued,
      isAllowed: ({ name }) => !isHorde || offer.hubTool(name) !== undefined,
    });
    this.pending = { type, history, limit, offer, recent, mind, takeOver: code.takeOver };
    showMemories(mind);
  }

  private async usableTools(): Promise<ToolInfo[]> {
    const { connection, toolSets, modes } = this.parts;
    if (connection.tools.size > 0 || toolSets.resolve()(MEMORY_TOOL.name)) await toolSets.refresh();
    if (modes.current.calls === 'none') return [];
    // Without its tools a model makes up their results, and the panel that says why is closed.
    if (connection.isPairedButOffline && !this.isOutageAnnounced) {
      this.isOutageAnnounced = true;
      toast('warning', connection.problem!);
    }
    const tools = [...connection.tools.values()];
    return context().mainApi === 'koboldhorde' ? tools.filter(isHarmless) : tools;
  }

  private forgetPending(): void {
    this.giveUp();
    this.pending = undefined;
  }

  private awaitRequest(): void {
    if (this.quietPrompts > 0) {
      if (--this.quietPrompts === 0) showMemories(this.pending?.mind);
      return;
    }
    showMemories(undefined);
    const { pending } = this;
    this.pending = undefined;
    if (!pending) return;
    this.giveUp = answerNextRequest(GENERATE_ROUTE, (route, options) => {
      const { toolbox, response } = pending.takeOver(pending, this.parts, route, options);
      this.last = toolbox;
      return response;
    });
  }
}
