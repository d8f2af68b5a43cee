import type { ToolInfo } from '../../protocol/messages.js';
import { safeName } from '../../protocol/safe-name.js';
import { renderResult } from '../model/render-result.js';
import { context, onEvent, type Media, type RoundResult } from '../sillytavern/context.js';
import { withoutMacros } from '../sillytavern/inert.js';
import { storableArguments } from '../model/arguments.js';
import type { Offer } from '../tools/offer.js';
import type { Runner } from '../tools/runner.js';
import { STOPPED } from '../tools/stopping.js';
import { saveImages, showImages } from './images.js';
import type { Turn, Turns } from './turns.js';

const END_OF_TURN: RoundResult = { invocations: [], errors: [], stealthCalls: ['mcp-hub'] };

/**
 * Runs the tool calls of one reply. No event marks a round's start, or lets it end unsaved, so this wraps the
 * two `ToolManager` methods that run calls.
 */
export class Rounds {
  /** Whose call SillyTavern makes next. Unset while one runs: a call that comes then is a script's. */
  private turn: Turn | undefined;
  private media: Media[] = [];
  /** The hub's tools that this round has called. One may be gone from the offer by the round's end. */
  private readonly called = new Set<string>();

  constructor(
    private readonly offer: Offer,
    private readonly runner: Runner,
  ) {}

  follow(turns: Turns): void {
    const manager = context().ToolManager;
    const invokeAll = manager.invokeFunctionTools.bind(manager);
    const invokeOne = manager.invokeFunctionTool.bind(manager);
    manager.invokeFunctionTools = (reply, options) => {
      const turn = turns.current;
      const invoke = (): Promise<RoundResult> => invokeAll(reply, options);
      return turn && manager.hasToolCalls(reply) ? this.runRound(turn, invoke) : invoke();
    };
    manager.invokeFunctionTool = async (name, parameters) => {
      const { turn } = this;
      this.turn = undefined;
      try {
        if (turn?.isOver) return new Error(STOPPED);
        // Even a tool that is off, so that the model learns why it does not run.
        const tool = this.offer.find(name);
        if (!tool) return await invokeOne(name, parameters);
        if (!turn) return await this.runner.runForScript(tool, parameters);
        this.called.add(name);
        return await this.call(turn, tool, parameters);
      } catch (error) {
        return error as Error;
      } finally {
        if (turn) this.turn = turn;
      }
    };
    onEvent('TOOL_CALLS_PERFORMED', (invocations) => {
      const message = context().chat.findLast(({ extra }) => extra?.tool_invocations === invocations);
      if (!message) return;
      // Every later prompt expands the macros in `mes`. The model reads the invocations, which stay exact.
      message.mes = withoutMacros(message.mes);
      showImages(message, this.media.splice(0));
    });
  }

  private async call(turn: Turn, tool: ToolInfo, args: unknown): Promise<string> {
    const rendered = renderResult(await this.runner.run(tool, args, turn.stopper.signal));
    const { text, media } = await saveImages(rendered, tool.name);
    this.media.push(...media);
    return text;
  }

  private async runRound(turn: Turn, invoke: () => Promise<RoundResult>): Promise<RoundResult> {
    if (turn.hasLostChat()) return END_OF_TURN;
    if (turn.isStopped) {
      // Stopped while the calls were still streaming in. Nothing else saves the text before them.
      await context().saveChat();
      return END_OF_TURN;
    }
    this.turn = turn;
    this.media = [];
    this.called.clear();
    turn.isRunningTools = true;
    try {
      return await this.settle(turn, await invoke().finally(() => (this.turn = undefined)));
    } finally {
      turn.isRunningTools = false;
    }
  }

  private async settle(turn: Turn, round: RoundResult): Promise<RoundResult> {
    const { invocations } = round;
    for (const call of invocations) {
      // A name that the model made up may be one that providers refuse in a history.
      if (call.error) call.name = safeName(String(call.name));
      call.parameters = storableArguments(call.parameters ?? '');
    }
    const own = invocations.filter(({ name }) => this.called.has(name));
    if (own.length > 0 && !turn.hasLostChat()) await turn.budget?.fitResults(own).catch(console.error);
    if (turn.hasLostChat()) return END_OF_TURN;
    if (turn.isStopped) {
      // What did run may have changed something, so the chat keeps the record.
      await context().ToolManager.saveFunctionToolInvocations(invocations);
      return END_OF_TURN;
    }
    turn.rounds++;
    turn.continues = invocations.length > 0 && round.stealthCalls.length === 0;
    return round;
  }
}
