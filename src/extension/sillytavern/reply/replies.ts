// Follows SillyTavern's generations, and takes over each that gets tools. All others are left as they are.
import { Emitter } from '../../../base/emitter.js';
import type { JsonObject } from '../../../base/json/values.js';
import type { ToolInfo } from '../../../protocol/messages.js';
import type { HubConnection } from '../../connection/hub-connection.js';
import { MEMORY_TOOL } from '../../memory/tool.js';
import type { Spent } from '../../reply/conversation.js';
import type { TextParts } from '../../reply/pieces.js';
import type { Preferences } from '../../tools/preferences.js';
import type { Runner } from '../../tools/runner.js';
import type { ToolSets } from '../../tools/tool-sets.js';
import { context, onEvent, toast } from '../context.js';
import { showMemories, type Memories, type Mind } from '../memory/memories.js';
import { BackEnd, GENERATE_ROUTE } from './back-end.js';
import { recallCalls, saidIn, type HistoryEntry } from './history.js';
import { LinkReader } from './link-reader.js';
import type { Modes } from './mode.js';
import { loadModules } from './modules.js';
import { answerNextRequest } from './next-request.js';
import { isHarmless, Offer, otherExtensionsTools } from './offer.js';
import { promptFormat } from './prompt-format.js';
import { answerWithTools } from './reply.js';
import { Toolbox } from './toolbox.js';

export interface RepliesParts {
  readonly connection: HubConnection;
  readonly toolSets: ToolSets;
  readonly runner: Runner;
  readonly modes: Modes;
  readonly preferences: Preferences;
  readonly memories: Memories;
}

/** A generation with tools whose prompt SillyTavern is building. */
interface Pending {
  readonly type: string;
  readonly history: HistoryEntry[];
  readonly limit: number;
  readonly offer: Offer;
  readonly recent: readonly string[];
  readonly mind: Mind | undefined;
  textParts?: TextParts;
}

export class Replies {
  /** After each reply with tools. */
  readonly ended: Emitter = new Emitter();
  private last: Toolbox | undefined;
  private pending: Pending | undefined;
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

    const [others] = await Promise.all([otherExtensionsTools(), loadModules()]);
    const choices = { isOn, isAlwaysInView: preferences.marks('alwaysInView') };
    const offer = new Offer(tools, others, choices, this.parts.connection.servers);
    const isHorde = context().mainApi === 'koboldhorde';
    const recent = recallCalls(history, {
      repliesKept: preferences.repliesKept,
      isContinued,
      isAllowed: ({ name }) => !isHorde || offer.hubTool(name) !== undefined,
    });
    this.pending = { type, history, limit, offer, recent, mind };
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
    this.giveUp = answerNextRequest(GENERATE_ROUTE, (route, options) => this.answer(pending, route, options));
  }

  private answer(pending: Pending, route: string, options: RequestInit): Promise<Response> {
    const { type, history, limit, offer, recent, textParts = { examples: '', turns: [] } } = pending;
    const { connection, toolSets, runner, modes } = this.parts;
    const backEnd = new BackEnd(route, JSON.parse(options.body as string) as JsonObject);
    const format = promptFormat(backEnd, saidIn(history), limit, textParts);
    const oldCalls = history.flatMap(({ mcpHubRounds = [] }) => mcpHubRounds).flatMap(({ calls }) => calls);
    const links = new LinkReader(connection, toolSets, oldCalls);
    const toolbox = (this.last = new Toolbox(offer, runner, connection, backEnd, pending.mind, links));
    return answerWithTools({ type, backEnd, format, offer, toolbox, modes, recent, signal: options.signal });
  }
}
