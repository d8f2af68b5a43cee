// The prompt of each round. SillyTavern has filled the context before the first, so this makes room for the rest.
import { clip } from '../../base/text/clip.js';
import { cutToShare, mostTokens } from './cut.js';
import type { Dialect } from './dialect.js';
import { tell } from './loop.js';
import { Meter, TOKENS_AN_IMAGE, type Tokenizer } from './meter.js';
import { textOf, unfold, type Piece } from './pieces.js';
import type { Call, Message, Round } from './transcript.js';

export interface PromptParts {
  readonly pieces: readonly Piece[];
  /** The tokens that a request may have. */
  readonly limit: number;
  readonly dialect: Dialect;
  readonly tokenizer: Tokenizer;
  /** Text Completion: a local model reads a prompt again from its first change, which can take a minute. */
  readonly isPlainText: boolean;
}

/** In a full context, the story gives up this share for the calls of the last replies, and no more. */
const OLD_CALLS_SHARE = 1 / 16;
/** Set aside in a plain text, so that the usual result is added without taking anything out. */
const RESERVE = { share: 1 / 16, least: 256, most: 2048 };
/** A shorter page is not worth keeping the prompt's start for. */
const LEAST_PAGE = 150;
/** A tool is no use if its answer cannot be read, so definitions leave this much. */
const LEAST_FOR_RESULTS = 400;
const SHORTENED = ' [The rest is left out.]';
const SHORTENED_TOKENS = 8;
const SHORTENED_LENGTH = 120;

const withResults = (round: Round, resultOf: (call: Call) => string): Round => ({
  ...round,
  calls: round.calls.map((call) => ({ ...call, result: resultOf(call) })),
});

const withoutResults = (round: Round): Round => ({ ...withResults(round, () => '-'), images: undefined });

const shortened = (round: Round): Round => ({
  ...withResults(round, ({ result }) => clip(result, SHORTENED_LENGTH)),
  images: undefined,
});

export class Prompt {
  private readonly meter: Meter;
  /** What is still in the prompt. What has made way once stays out. */
  private readonly kept: Set<Piece>;
  /** The messages of the replies that have their calls back, oldest first. */
  private replays = new Map<Piece, Message[]>();
  private readonly shortenedRounds = new Set<Round>();
  /** They are sent apart from the messages, but take room like one. */
  private definitions: Message[] = [];

  constructor(private readonly parts: PromptParts) {
    this.meter = new Meter(parts.tokenizer);
    this.kept = new Set(parts.pieces);
  }

  /** Exact only if it is less than `wanted`. */
  roomForDefinitions(wanted: number): Promise<number> {
    const { limit } = this.parts;
    return this.meter.left(limit - Math.min(LEAST_FOR_RESULTS, limit / 8), this.fixed(), wanted);
  }

  setDefinitions(text: string): void {
    if (text !== this.definitions[0]?.content) this.definitions = [{ role: 'system', content: text }];
  }

  /** Once, after `setDefinitions`: puts old calls back, newest first, and sets room aside. */
  async prepare(): Promise<void> {
    const { pieces, limit, isPlainText } = this.parts;
    const { share, least, most } = RESERVE;
    const target = limit - (isPlainText ? Math.min(Math.max(limit * share, least), most, limit / 4) : 0);
    const replies = pieces.filter(({ rounds }) => rounds?.length).toReversed();
    const wanted = this.meter.atMost(replies.flatMap((piece) => this.replay(piece)));
    const free = await this.meter.left(target, this.all([]), wanted);
    const spare = await this.meter.left(target, [...this.fixed(), ...this.definitions], 2 * wanted);
    let left = Math.max(free, Math.min(limit * OLD_CALLS_SHARE, spare));
    for (const piece of replies) {
      // The reply that is being continued has not read its results yet.
      if (piece === pieces.at(-1)) left = Math.max(left, spare / 2);
      const messages = left >= wanted ? this.replay(piece) : await this.replayWithin(piece, left);
      if (!messages) break;
      this.replays = new Map([[piece, messages], ...this.replays]);
      if (left < wanted)
        left -= (await this.meter.count(messages)) - (await this.meter.count([piece.message]));
    }
    await this.makeRoom(target, [], this.storyToDrop());
  }

  /** `insert` puts the taught definitions before a piece. */
  async messagesFor(
    rounds: readonly Round[],
    insert?: { before: number; message: Message },
  ): Promise<Message[]> {
    const { pieces, limit } = this.parts;
    if (rounds.length > 0) {
      const shorten = rounds.slice(0, -1).map((round) => () => void this.shortenedRounds.add(round));
      const forget = [...this.replays.keys()].map((piece) => () => void this.replays.delete(piece));
      const story = this.storyToDrop();
      // This reply's earlier results matter more than the older half of the story, and less than the newer.
      const half = Math.ceil(story.length / 2);
      await this.makeRoom(limit, rounds, [
        ...forget,
        ...story.slice(0, half),
        ...shorten,
        ...story.slice(half),
      ]);
    }
    const messages = pieces.flatMap((piece, index) => [
      ...(index === insert?.before ? [insert.message] : []),
      ...this.messagesOf(piece),
    ]);
    const [first, ...later] = rounds.map((round) => this.asSent(round));
    const last = messages.at(-1);
    if (!first) return messages;
    if (this.parts.isPlainText || last?.role !== 'assistant' || typeof last.content !== 'string') {
      return [...messages, ...this.write([first, ...later])];
    }
    // A prefill is the start of the first round's answer.
    const whole = {
      ...first,
      story: last.content + first.story,
      written: first.written && last.content + first.written,
    };
    return [...messages.slice(0, -1), ...this.write([whole, ...later])];
  }

  /** The tokens that the last round's results may have. Takes out its images if they leave too few. */
  async roomForResults(rounds: readonly Round[]): Promise<number> {
    const { limit, isPlainText } = this.parts;
    const last = rounds.at(-1)!;
    const earlier = rounds.slice(0, -1);
    const images = (last.images?.length ?? 0) * TOKENS_AN_IMAGE;
    // A note may follow the results, and a tool to read on may join the definitions.
    const target = limit - 100;
    const wanted = mostTokens(last.calls.map(({ result }) => result).join('')) + images;
    const free = await this.meter.left(target, this.all([...earlier, withoutResults(last)]), wanted);
    if (free >= wanted || (isPlainText && free >= LEAST_PAGE)) return free - images;

    const frames = this.write([...earlier.map(shortened), withoutResults(last)]);
    const spare = target - (await this.meter.count([...this.fixed(), ...this.definitions, ...frames]));
    const keptImages = Math.max(0, Math.floor((spare - LEAST_PAGE) / TOKENS_AN_IMAGE));
    if (last.images && last.images.length > keptImages) {
      last.images = last.images.slice(0, keptImages);
      tell(last, 'Some images are left out, for lack of room.');
    }
    const forText = spare - (last.images?.length ?? 0) * TOKENS_AN_IMAGE;
    return Math.max(free - images, forText / 2, Math.min(forText, LEAST_FOR_RESULTS));
  }

  /** What old calls add to the prompt now. */
  async oldCallTokens(): Promise<number> {
    const replays = [...this.replays].filter(([piece]) => this.kept.has(piece));
    const [whole, bare] = await Promise.all([
      this.meter.count(replays.flatMap(([, messages]) => messages)),
      this.meter.count(replays.map(([piece]) => piece.message)),
    ]);
    return whole - bare;
  }

  private write(rounds: readonly Round[]): Message[] {
    return rounds.flatMap((round) => this.parts.dialect.write(round));
  }

  private asSent(round: Round): Round {
    return this.shortenedRounds.has(round) ? shortened(round) : round;
  }

  private fixed(): Message[] {
    return this.parts.pieces.filter(({ kind }) => kind === 'fixed').map(({ message }) => message);
  }

  private messagesOf(piece: Piece): Message[] {
    if (!this.kept.has(piece)) return [];
    return this.replays.get(piece) ?? (piece.rounds && !textOf(piece.message) ? [] : [piece.message]);
  }

  private all(rounds: readonly Round[]): Message[] {
    const history = this.parts.pieces.flatMap((piece) => this.messagesOf(piece));
    return [...history, ...this.definitions, ...this.write(rounds.map((round) => this.asSent(round)))];
  }

  private replay(piece: Piece, change = (round: Round): Round => round): Message[] {
    const { rounds, rest } = unfold(piece);
    return [...this.write(rounds.map(change)), ...rest];
  }

  /** Undefined if not even the calls themselves fit. */
  private async replayWithin(piece: Piece, tokens: number): Promise<Message[] | undefined> {
    const bare = await this.meter.count([piece.message]);
    const forResults = tokens + bare - (await this.meter.count(this.replay(piece, withoutResults)));
    const calls = piece.rounds!.flatMap((round) => round.calls);
    if (forResults < SHORTENED_TOKENS * calls.length) return undefined;
    const results = calls.map(({ result }) => result);
    const starts = await cutToShare(forResults, results, SHORTENED_TOKENS, this.parts.tokenizer.text);
    const resultOf = (call: Call): string => {
      const start = starts[calls.indexOf(call)]!;
      return start === call.result ? start : start + SHORTENED;
    };
    return this.replay(piece, (round) => withResults(round, resultOf));
  }

  private storyToDrop(): (() => void)[] {
    const ofKind = (kind: Piece['kind']): Piece[] => [...this.kept].filter((piece) => piece.kind === kind);
    // Examples go together, since half of one would mislead.
    const groups = [ofKind('example'), ...ofKind('story').map((piece) => [piece])];
    return groups.map((group) => () => group.forEach((piece) => this.kept.delete(piece)));
  }

  /** Takes `steps` in order, until the prompt fits. */
  private async makeRoom(target: number, rounds: readonly Round[], steps: (() => void)[]): Promise<void> {
    for (const step of steps) {
      if ((await this.meter.left(target, this.all(rounds))) >= 0) return;
      step();
    }
  }
}
