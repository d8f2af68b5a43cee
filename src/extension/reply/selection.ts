// Which tools a model is told of. When they are many, servers' tools wait behind a search.
import { describeCatalog } from './catalog-summary.js';
import { countUpTo, fitsIn, mostTokens, type CountTokens } from './cut.js';
import { quoteInstructions } from './instructions.js';
import type { Definition } from './transcript.js';

/** OpenAI refuses a request with more. Three places are left for the tools that search, read on and read links. */
const MAX_IN_VIEW = 125;
const BUDGET = { tokens: 2000, share: 0.15 };
/** No definition is cheaper, so a long list need not be written out to know that it is past the budget. */
const LEAST_TOKENS_A_TOOL = 8;
const CATALOG_CHARACTERS_A_TOKEN = 1;
/** So one server's instructions take about a quarter of the budget. */
const INSTRUCTION_BYTES_A_TOKEN = 1;

export const FIND_TOOLS = 'find_tools';

export interface Candidate {
  /** As the model knows it. */
  readonly name: string;
  readonly description: string;
  readonly parameters: Definition['parameters'];
  readonly server?: string | undefined;
  /** Its server's. */
  readonly instructions?: string | undefined;
  /** The user's own tools, and those marked so. */
  readonly isAlwaysInView: boolean;
  /** Costly, and so made only for tools that may come into view. */
  definition(): Definition;
}

export interface SelectionParts {
  /** In the order in which they are sent. A fixed one keeps providers' prompt caches valid. */
  readonly candidates: readonly Candidate[];
  /** Names that were used or found earlier in the chat, the latest first. */
  readonly recent: readonly string[];
  readonly contextTokens: number;
  /** What definitions may take without pushing out the user's message. Exact only if less than `wanted`. */
  room(wanted: number): Promise<number>;
  readonly describe: (definitions: readonly Definition[], instructions?: string) => string;
  readonly count: CountTokens;
}

function searchDefinition(waiting: readonly Candidate[], budget: number): Definition {
  const catalog = describeCatalog(waiting, Math.floor(budget * CATALOG_CHARACTERS_A_TOKEN));
  return {
    name: FIND_TOOLS,
    description: `Finds more tools, which you can then call. Give words for the task, or exact names. There are:\n${catalog}`,
    parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
  };
}

/** The tools in view during one reply. */
export class Selection {
  private readonly inView = new Set<Candidate>();
  private search: Definition | undefined;
  private readonly budget: number;
  /** The servers whose instructions have been taken. */
  private readonly told = new Set<string | undefined>();
  /** What each taking gave. */
  readonly instructionsTaken: string[] = [];

  constructor(private readonly parts: SelectionParts) {
    this.budget = Math.min(BUDGET.tokens, parts.contextTokens * BUDGET.share);
  }

  get definitions(): Definition[] {
    const chosen = this.parts.candidates.filter((tool) => this.inView.has(tool));
    return [...chosen.map((tool) => tool.definition()), ...(this.search ? [this.search] : [])];
  }

  /** Those of the servers with a tool in view, but for any that were taken before. */
  takeInstructions(): string {
    const untold = [...this.inView].filter(({ server }) => !this.told.has(server));
    for (const { server } of untold) this.told.add(server);
    this.instructionsTaken.push(this.instructionsOf(untold));
    return this.instructionsTaken.at(-1)!;
  }

  /** Once, before the first request. Chooses nothing if not even the search has room. */
  async choose(): Promise<void> {
    const { candidates, recent, count } = this.parts;
    const always = candidates.filter(({ isAlwaysInView }) => isAlwaysInView);
    if (await this.addAll(candidates, always.length === candidates.length ? Infinity : this.budget)) return;

    const hasAlways = await this.addAll(always, Infinity, this.budget / 2);
    const waiting = candidates.filter((tool) => !this.inView.has(tool));
    const room = await this.parts.room(Infinity);
    const search = searchDefinition(waiting, Math.min(this.budget, room));
    if (!(await fitsIn(room, this.describeWith([], [search]), count))) return;
    this.search = search;
    if (!hasAlways) await this.addSome(always, room);
    // Even if the user's own tools have used up the budget, what the model has just used stays at hand.
    const spent = await this.spent();
    await this.addSome(this.named(recent), Math.min(room, Math.max(this.budget, spent + this.budget / 2)));
  }

  /** Brings tools into view, in place of others if there is no room. Resolves to those that are now in view. */
  async bringIntoView(names: readonly string[]): Promise<Definition[]> {
    const wanted = this.named(names);
    if (!(await this.addAll(wanted, Infinity))) {
      const before = [...this.inView].sort((a, b) => Number(b.isAlwaysInView) - Number(a.isAlwaysInView));
      this.inView.clear();
      await this.addSome([...wanted, ...before], await this.parts.room(Infinity));
    }
    return wanted.filter((tool) => this.inView.has(tool)).map((tool) => tool.definition());
  }

  private named(names: readonly string[]): Candidate[] {
    const byName = new Map(this.parts.candidates.map((tool) => [tool.name, tool]));
    return [...new Set(names)].flatMap((name) => byName.get(name) ?? []);
  }

  /** In a fixed order, as the definitions are. */
  private instructionsOf(tools: readonly Candidate[]): string {
    const byServer = new Map(tools.map(({ server = '', instructions = '' }) => [server, instructions]));
    const maxBytes = Math.floor(this.budget * INSTRUCTION_BYTES_A_TOKEN);
    const quoted = [...byServer].map(([server, text]) => quoteInstructions(server, text, maxBytes));
    return quoted.filter(Boolean).sort().join('\n');
  }

  /** All that is in view, and more. */
  private describeWith(
    tools: readonly Candidate[],
    definitions = tools.map((tool) => tool.definition()),
  ): string {
    return this.parts.describe(
      [...this.definitions, ...definitions],
      this.instructionsOf([...this.inView, ...tools]),
    );
  }

  private spent(): Promise<number> {
    return this.parts.count(this.describeWith([]));
  }

  /** All or none, within `budget`, and with `toSpare` tokens of room left. */
  private async addAll(tools: readonly Candidate[], budget: number, toSpare = 0): Promise<boolean> {
    const added = tools.filter((tool) => !this.inView.has(tool));
    const total = this.inView.size + added.length;
    if (total > MAX_IN_VIEW || total * LEAST_TOKENS_A_TOOL > budget) return false;
    const text = this.describeWith(added);
    const room = (await this.parts.room(Math.min(budget, mostTokens(text)) + toSpare)) - toSpare;
    if (!(await fitsIn(Math.min(budget, room), text, this.parts.count))) return false;
    for (const tool of added) this.inView.add(tool);
    return true;
  }

  /** Each in turn, if all that is in view then stays within `tokens`. */
  private async addSome(tools: readonly Candidate[], tokens: number): Promise<void> {
    const { describe, count } = this.parts;
    const added = [...new Set(tools)].filter((tool) => !this.inView.has(tool)).slice(0, MAX_IN_VIEW);
    if (added.length === 0) return;
    const [spent, frame, ...costs] = await Promise.all([
      this.spent(),
      count(describe([])),
      ...added.map((tool) => countUpTo(tokens, describe([tool.definition()]), count)),
    ]);
    let left = tokens - spent;
    const instructionCosts = new Map([...this.inView].map(({ server }) => [server, 0]));
    for (const [index, tool] of added.entries()) {
      if (!instructionCosts.has(tool.server)) {
        const text = this.instructionsOf([tool]);
        instructionCosts.set(tool.server, text ? (await count(describe([], text))) - frame : 0);
      }
      const cost = costs[index]! - frame + 2 + instructionCosts.get(tool.server)!;
      if (cost > left || this.inView.size >= MAX_IN_VIEW) continue;
      left -= cost;
      instructionCosts.set(tool.server, 0);
      this.inView.add(tool);
    }
  }
}
