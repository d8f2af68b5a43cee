// Which tools a model is told of. When they are many, servers' tools wait behind a search.
import { describeCatalog } from './catalog-summary.js';
import { countUpTo, fitsIn, mostTokens, type CountTokens } from './cut.js';
import type { Definition } from './transcript.js';

/** OpenAI refuses a request with more. Two places are left for the tools that search and read on. */
const MAX_IN_VIEW = 126;
const BUDGET = { tokens: 2000, share: 0.15 };
/** No definition is cheaper, so a long list need not be written out to know that it is past the budget. */
const LEAST_TOKENS_A_TOOL = 8;
const CATALOG_CHARACTERS_A_TOKEN = 1;

export const FIND_TOOLS = 'find_tools';

export interface Candidate {
  /** As the model knows it. */
  readonly name: string;
  readonly description: string;
  readonly parameters: Definition['parameters'];
  readonly server?: string | undefined;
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
  describe(definitions: readonly Definition[]): string;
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

  constructor(private readonly parts: SelectionParts) {
    this.budget = Math.min(BUDGET.tokens, parts.contextTokens * BUDGET.share);
  }

  get definitions(): Definition[] {
    const chosen = this.parts.candidates.filter((tool) => this.inView.has(tool));
    return [...chosen.map((tool) => tool.definition()), ...(this.search ? [this.search] : [])];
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
    if (!(await fitsIn(room, this.parts.describe([...this.definitions, search]), count))) return;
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

  private spent(): Promise<number> {
    return this.parts.count(this.parts.describe(this.definitions));
  }

  /** All or none, within `budget`, and with `toSpare` tokens of room left. */
  private async addAll(tools: readonly Candidate[], budget: number, toSpare = 0): Promise<boolean> {
    const added = tools.filter((tool) => !this.inView.has(tool));
    const total = this.inView.size + added.length;
    if (total > MAX_IN_VIEW || total * LEAST_TOKENS_A_TOOL > budget) return false;
    const text = this.parts.describe([...this.definitions, ...added.map((tool) => tool.definition())]);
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
    for (const [index, tool] of added.entries()) {
      const cost = costs[index]! - frame + 2;
      if (cost > left || this.inView.size >= MAX_IN_VIEW) continue;
      left -= cost;
      this.inView.add(tool);
    }
  }
}
