// Runs a reply's calls, whoever has the tool: the hub, another extension, or this one.
import { argumentsToSend } from '../../model/arguments.js';
import { messageOf } from '../../../base/errors.js';
import { isObject, parseJson } from '../../../base/json/values.js';
import type { ToolInfo } from '../../../protocol/messages.js';
import type { HubConnection } from '../../connection/hub-connection.js';
import { MEMORY_TOOL } from '../../memory/tool.js';
import { renderResult } from '../../model/render-result.js';
import type { Conversation } from '../../reply/conversation.js';
import { linksIn, READ_LINK } from '../../reply/links.js';
import { failed, type ToolResult, type Tools } from '../../reply/loop.js';
import { GOOGLE_SEARCH } from '../../reply/native/google-search.js';
import { Pager, READ_MORE } from '../../reply/pager.js';
import { ToolSearch } from '../../reply/search.js';
import { FIND_TOOLS, type Candidate } from '../../reply/selection.js';
import type { Call, Definition } from '../../reply/transcript.js';
import { serverOf } from '../../tools/naming.js';
import { Denied, progressText, type Runner } from '../../tools/runner.js';
import { STOPPED, unlessStopped } from '../../tools/stopping.js';
import { fullName } from '../../ui/tool-names.js';
import { showProgress, showQuestion } from '../cards.js';
import { context } from '../context.js';
import type { Mind } from '../memory/memories.js';
import type { BackEnd } from './back-end.js';
import type { LinkReader } from './link-reader.js';
import { keepMedia } from './media.js';
import { modules } from './modules.js';
import type { Offer } from './offer.js';

const MOST_FOUND = 8;
/** Each takes a second or two of the computer's time, and stays in its memory. */
const MOST_WARMED_BY_A_SEARCH = 1;

const done = (result: string): ToolResult => ({ status: 'done', result });

let lastSearch: { tools: readonly Candidate[]; search: ToolSearch } | undefined;

/** Indexing is slow for thousands of tools, so the index serves until they change. */
function searchOf(tools: readonly Candidate[]): ToolSearch {
  const isSame = ({ name, parameters }: Candidate, index: number): boolean =>
    name === tools[index]!.name && parameters === tools[index]!.parameters;
  if (lastSearch?.tools.length !== tools.length || !lastSearch.tools.every(isSame)) {
    lastSearch = { tools, search: new ToolSearch(tools) };
  }
  return lastSearch.search;
}

export class Toolbox implements Tools {
  readonly pager = new Pager();
  /** Set before the first request, and again if native calls are refused. */
  conversation!: Conversation;
  /** A call that is stopped while its media are saved has had its effect all the same. */
  private readonly answered = new WeakMap<Call, ToolResult>();
  private readonly warmed = new Set<string>();

  constructor(
    private readonly offer: Offer,
    private readonly runner: Runner,
    private readonly connection: HubConnection,
    private readonly backEnd: BackEnd,
    private readonly mind: Mind | undefined,
    readonly links: LinkReader,
  ) {}

  describe(name: string): ReturnType<Tools['describe']> {
    const tool = this.offer.hubTool(name);
    const title = tool ? fullName(tool) : context().ToolManager.getDisplayName(name);
    const unlessSame = (other: string | undefined): string | undefined =>
      other === name ? undefined : other;
    return { tool: unlessSame(tool?.name), title: unlessSame(title), isReadOnly: tool?.readOnly === true };
  }

  /** Starts the server of a tool that is likely to be called. */
  warm(name: string): void {
    const server = this.offer.names.has(name) && serverOf(this.offer.hubTool(name)?.source ?? '');
    if (!server || this.warmed.has(server)) return;
    this.warmed.add(server);
    this.connection.client?.request('warm_server', { name: server }).catch(() => {});
  }

  async run(call: Call, signal: AbortSignal): Promise<ToolResult> {
    try {
      if (call.name === READ_MORE.name) return done(this.pager.nextPage(call));
      const outcome = await unlessStopped(this.dispatch(call, signal), signal);
      return { ...outcome, result: this.pager.firstPage(call, outcome.result) };
    } catch (error) {
      const answer = signal.aborted && this.answered.get(call);
      if (answer) return { ...answer, result: this.pager.firstPage(call, answer.result) };
      if (signal.aborted) return { status: 'stopped', result: STOPPED };
      if (error instanceof Denied) return { status: 'denied', result: error.message };
      return failed(this.pager.firstPage(call, `Error: ${messageOf(error)}`));
    }
  }

  private dispatch(call: Call, signal: AbortSignal): Promise<ToolResult> {
    if (call.name === FIND_TOOLS) return this.find(call);
    if (call.name === READ_LINK.name) return this.readLink(call, signal);
    const others = this.offer.othersTool(call.name);
    if (others === GOOGLE_SEARCH) return this.backEnd.searchGoogle(call.args, signal).then(done);
    if (others) return this.runOthers(others, call, signal);
    const tool = this.offer.hubTool(call.name);
    if (tool === MEMORY_TOOL) return Promise.resolve(this.mind!.run(call.args));
    if (tool) return this.runHubTool(tool, call, signal);
    const hasSearch = this.conversation.selection.definitions.some(({ name }) => name === FIND_TOOLS);
    const remedy = hasSearch ? `Look for one with ${FIND_TOOLS}.` : 'Use one of those that you were given.';
    throw new Error(`There is no tool of this name. ${remedy}`);
  }

  private async runHubTool(tool: ToolInfo, call: Call, signal: AbortSignal): Promise<ToolResult> {
    this.warm(call.name);
    const { result, display } = await this.runner.run(tool, call.args, signal, {
      onStatus: (status) => showProgress(call.id, progressText(status)),
      onQuestion: (open) => showQuestion(call.id, open),
    });
    const links = linksIn(result);
    this.links.add(tool.name, links);
    const rendered = renderResult(result);
    this.answered.set(call, { ...done(rendered.text), display, links });
    const { text, media, images } = await keepMedia(rendered);
    return { ...done(text), display, links, media, images };
  }

  private async readLink(call: Call, signal: AbortSignal): Promise<ToolResult> {
    const { text, media, images } = await keepMedia(renderResult(await this.links.read(call, signal)));
    return { ...done(text), media, images };
  }

  private async runOthers(
    { name, parameters }: Definition,
    { args }: Call,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    const { ToolManager } = context();
    const result = await ToolManager.invokeFunctionTool(name, argumentsToSend(args, parameters));
    // If the tool has asked a model too, SillyTavern takes the end of that for the end of the reply, and hides Stop.
    if (!signal.aborted) {
      modules.setSendButtonState(true);
      modules.deactivateSendButtons();
    }
    const outcome = result instanceof Error ? failed(String(result)) : done(result || '(No content.)');
    return { ...outcome, endsReply: ToolManager.isStealthTool(name) };
  }

  private async find({ args }: Call): Promise<ToolResult> {
    const given = parseJson(args);
    const query = [isObject(given) ? Object.values(given) : given].flat(2).join(' ');
    const names = searchOf(this.offer.candidates).find(query, MOST_FOUND);
    if (names.length === 0) return done('No tool fits these words. Try others, or a name from the list.');
    const { selection, dialect } = this.conversation;
    const definitions = await selection.bringIntoView(names);
    if (definitions.length === 0) throw new Error('The context has no room to describe these tools.');
    const found = definitions.map(({ name }) => name);
    for (const name of found.slice(0, MOST_WARMED_BY_A_SEARCH)) this.warm(name);
    return {
      ...done(`You can now call:\n${dialect.describeFound(definitions, selection.takeInstructions())}`),
      found,
    };
  }
}
