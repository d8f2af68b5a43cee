// SillyTavern charges tools first, then fills in history from the end, and stops at the first message that does
// not fit. So tools or results that take too much would silently push out the user's own message.
import { t } from '../i18n/translate.js';
import { context, toast, type ChatMessage, type Invocation } from '../sillytavern/context.js';
import type { Offer } from '../tools/offer.js';
import { countUpTo, cutToShare } from './cut.js';
import { addImageMessages } from './images.js';
import { measureOverhead, TOKENS_A_MESSAGE } from './overhead.js';

/** With this much to spare, and three quarters of the context, no trial prompt is needed. */
const AMPLE_TOKENS = 24_000;
/** Results get this much even where tools must make way: a tool is no use if its answer cannot be read. */
const LEAST_FOR_RESULTS = 400;

const count = (text: string): Promise<number> => context().getTokenCountAsync(text);
const callsOf = (message: ChatMessage): Invocation[] => message.extra?.tool_invocations ?? [];
const isSpeech = (message: ChatMessage): boolean => callsOf(message).length === 0;
const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** What was said and what was called, without the results. */
async function countFrame(limit: number, messages: ChatMessage[], calls: Invocation[]): Promise<number> {
  const texts = [
    ...messages.filter(isSpeech).map(({ name, mes }) => `${name}: ${mes}`),
    ...calls.map(({ id, name, parameters }) =>
      JSON.stringify({ id, type: 'function', function: { arguments: parameters, name } }),
    ),
  ];
  return (await countUpTo(limit, texts.join('\n'), count)) + (texts.length + calls.length) * TOKENS_A_MESSAGE;
}

async function countResults(limit: number, calls: Invocation[]): Promise<number> {
  return sum(await Promise.all(calls.map(({ result }) => countUpTo(limit, result ?? '', count))));
}

/** Returns the calls whose results were cut. */
async function cutResults(tokens: number, calls: Invocation[]): Promise<Invocation[]> {
  const whole = calls.map(({ result }) => result ?? '');
  const fitted = await cutToShare(tokens, whole, count);
  const cut = calls.filter((_, index) => fitted[index] !== whole[index]);
  for (const [index, call] of calls.entries()) call.result = fitted[index]!;
  return cut;
}

/** Where the part that must stay begins: at the user's message, unless characters have talked on since. */
async function findStart(history: ChatMessage[], limit: number): Promise<number> {
  const question = history.findLastIndex((message) => message.is_user);
  const since = await countFrame(limit, history.slice(question + 1), []);
  return Math.max(0, since > limit / 4 ? history.findLastIndex(isSpeech) : question);
}

/** The context of one request to the model, and of the results that answer it. */
export class Budget {
  private overhead: number | undefined;
  private earlier: ChatMessage[] = [];
  private spent = { frame: 0, tools: 0, results: 0 };

  constructor(
    private readonly offer: Offer,
    private readonly limit: number,
  ) {}

  /** `history` is the prompt's copy of the chat, but its `extra` objects are the chat's own. */
  async fitPrompt(history: ChatMessage[]): Promise<void> {
    const { limit, offer } = this;
    let tools = await offer.prepare();
    if (offer.isEmpty && history.every(isSpeech)) return offer.announce();

    const start = await findStart(history, limit);
    this.earlier = history.slice(0, start);
    const kept = history.slice(start);
    for (const message of kept.filter((message) => !isSpeech(message))) {
      message.extra = { ...message.extra, tool_invocations: structuredClone(callsOf(message)) };
    }
    const calls = kept.flatMap(callsOf);
    let frame = await countFrame(limit, kept, calls);
    let results = await countResults(limit, calls);
    const images = sum(
      kept.flatMap(({ extra }) => extra?.media ?? []).map((image) => image.mcpHubTokens ?? 0),
    );

    const space = await this.space(frame + tools + results + images);
    frame += addImageMessages(history, start, space - frame - Math.min(results, LEAST_FOR_RESULTS));
    const room = space - frame;
    const forResults = Math.max(room - tools, Math.min(LEAST_FOR_RESULTS, room / 2), 0);
    if (results > forResults) {
      await cutResults(forResults, calls);
      results = await countResults(limit, calls);
    }
    if (tools > room - results)
      tools = await offer.limitTo(room - results, new Set(calls.map(({ name }) => name)));
    this.spent = { frame, tools, results };
    offer.announce();
  }

  /** Cuts new results before they are saved, so that they cannot block the history in later turns either. */
  async fitResults(calls: Invocation[]): Promise<void> {
    const { limit, spent, earlier } = this;
    const lastSaid = context()
      .chat.slice(-1)
      .filter((message) => !message.is_user);
    const frame = spent.frame + (await countFrame(limit, lastSaid, calls));
    const results = await countResults(limit, calls);
    const room = (await this.space(frame + spent.tools + spent.results + results)) - frame - spent.tools;
    // Half is always granted: older history, or this turn's earlier results, make way.
    const granted = Math.max(room / 2, Math.min(LEAST_FOR_RESULTS, (room + spent.tools) / 2));
    if (results <= granted) return;

    const earlierCalls = earlier.flatMap(callsOf);
    const history =
      (await countFrame(limit, earlier, earlierCalls)) + (await countResults(limit, earlierCalls));
    const free = room - spent.results - history;
    if (results <= free) return;
    // A quarter stays free for the messages that follow.
    const cut = await cutResults(Math.max(granted, free * 0.75), calls);
    if (cut.length === 0) return;
    const names = [...new Set(cut.map(({ name }) => name))].join(', ');
    toast(
      'info',
      t('The result of {names} was cut to fit the context. The MCP Hub panel has all of it.', { names }),
    );
  }

  /** The tokens left for tools and history. Exact only if it matters for `needed`. */
  private async space(needed: number): Promise<number> {
    const { limit } = this;
    if (this.overhead === undefined && needed <= limit / 4 && limit - needed >= AMPLE_TOKENS) return limit;
    this.overhead ??= await this.offer.whileHidden(measureOverhead);
    // Counting in pieces differs a little from SillyTavern's own count.
    return Math.floor(limit * 0.99) - 32 - this.overhead;
  }
}
