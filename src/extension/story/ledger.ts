// Tools' states and pins, as the sum of the changes that the story on screen holds.
// A change lies with the swipe that made it, and so comes and goes with that. Corrections, and the changes of deleted
// messages, are "kept" by a whole message, whichever swipe it shows. All count in the order in which they were made.
import { isObject, listOf, type JsonObject } from '../../base/json/values.js';
import { MAX_STATE_BYTES } from '../../protocol/limits.js';
import { apply, diff, isDeeperThan } from './patch.js';

export interface Keeper {
  mcpHubKept?: unknown;
}

interface Extra {
  mcpHubChanges?: unknown;
  /** The same for the replies of one round in a group. */
  gen_id?: unknown;
}

export interface StoryMessage extends Keeper {
  is_user: boolean;
  swipe_id?: number;
  swipe_info?: { extra?: Extra }[];
  /** Of the swipe that is shown. */
  extra?: Extra;
}

/** What the story holds for one tool. */
export interface Standing {
  readonly state: JsonObject;
  readonly pin: string;
}

interface Change {
  readonly version: number;
  readonly order: number;
  readonly tool: string;
  /** Of a `Standing`. */
  readonly patch: unknown;
}

const VERSION = 1;
/** Leaves room, within what the hub reads, for the message around it. */
export const MAX_STATE_DEPTH = 100;

const fresh = (): Standing => ({ state: {}, pin: '' });

const isChange = (stored: unknown): stored is Change =>
  isObject(stored) &&
  stored.version === VERSION &&
  typeof stored.tool === 'string' &&
  Number.isFinite(stored.order);

/** A message that was copied has the same changes again. */
const isCopy = (change: Change, of: Change | undefined): boolean =>
  change.order === of?.order &&
  !isDeeperThan(4 * MAX_STATE_DEPTH, [change, of]) &&
  JSON.stringify(change) === JSON.stringify(of);

const isOf = (tool: string, stored: unknown): boolean => isObject(stored) && stored.tool === tool;
const keptBy = (keeper: Keeper): readonly unknown[] => listOf(keeper.mcpHubKept);
const madeIn = (swipe: { extra?: Extra } | undefined): readonly unknown[] =>
  listOf(swipe?.extra?.mcpHubChanges);
const heldBy = (message: StoryMessage): unknown[] => [...keptBy(message), ...madeIn(message)];

function isUsable(standing: unknown): standing is Standing {
  if (!isObject(standing) || typeof standing.pin !== 'string' || !isObject(standing.state)) return false;
  if (isDeeperThan(MAX_STATE_DEPTH, standing.state)) return false;
  return new TextEncoder().encode(JSON.stringify(standing.state)).length <= MAX_STATE_BYTES;
}

/** Undefined if the changes add up to something that no tool could have made. */
function sum(tool: string, stored: readonly unknown[]): Standing | undefined {
  const changes = stored.filter((change) => isOf(tool, change)).filter(isChange);
  let standing: unknown = fresh();
  let last: Change | undefined;
  for (const change of changes.toSorted((a, b) => a.order - b.order)) {
    if (!isCopy(change, last)) standing = apply(standing, change.patch);
    last = change;
  }
  return isUsable(standing) ? standing : undefined;
}

function addKept(keeper: Keeper, changes: readonly unknown[]): void {
  if (changes.length > 0) keeper.mcpHubKept = [...keptBy(keeper), ...changes];
}

/** A message's swipes, the one that is shown first. */
const swipesOf = (message: StoryMessage): { extra?: Extra }[] => [
  message,
  ...listOf(message.swipe_info).filter(
    (info, index): info is JsonObject => isObject(info) && index !== message.swipe_id,
  ),
];

function setMade(swipe: Partial<StoryMessage>, changes: readonly unknown[]): void {
  // SillyTavern has the shown swipe twice.
  for (const copy of [swipe, swipe.swipe_info?.[swipe.swipe_id!]]) {
    if (typeof copy !== 'object' || copy === null) continue;
    const extra: Extra = isObject(copy.extra) ? copy.extra : {};
    copy.extra = Object.assign(extra, { mcpHubChanges: changes });
  }
}

export class Ledger {
  /** `opening` keeps what comes before the first message. */
  constructor(
    private readonly messages: readonly StoryMessage[],
    private readonly opening: Keeper,
  ) {}

  /** Those that have changed anything, by name. */
  tools(): string[] {
    const names = this.changes().map((change) => isObject(change) && change.tool);
    return [...new Set(names)].filter((name) => typeof name === 'string').toSorted();
  }

  read(tool: string): Standing {
    return sum(tool, this.changes()) ?? fresh();
  }

  /** With the swipe at the end of the story. Returns whether anything has changed. */
  write(tool: string, standing: Standing): boolean {
    const changes = this.changeTo(standing, tool, this.changes());
    const last = this.messages.at(-1);
    if (!last) addKept(this.opening, changes);
    else if (changes.length > 0) setMade(last, [...madeIn(last), ...changes]);
    return changes.length > 0;
  }

  /**
   * Makes a change that holds whichever way the last reply goes: before it, and after each of its swipes. `correct`
   * is asked for each of these, and only its failure for the story on screen is an error. Resolves to the function
   * that writes it all, which must be called while the story is still as it was.
   */
  async correct(tool: string, correct: (standing: Standing) => Promise<Standing>): Promise<() => void> {
    const start = this.lastRoundStart();
    const round = this.messages.slice(start);
    const before = (end: number): unknown[] => [
      ...keptBy(this.opening),
      ...this.messages.flatMap((message, index) => (index < end ? heldBy(message) : keptBy(message))),
    ];
    const asked = new Map<string, Promise<Standing>>();
    const corrected = (changes: readonly unknown[]): Promise<Standing> => {
      const standing = sum(tool, changes) ?? fresh();
      const key = JSON.stringify(standing);
      if (!asked.has(key)) asked.set(key, correct(standing));
      return asked.get(key)!.catch(() => standing);
    };
    const shown = await correct(this.read(tool));
    asked.set(JSON.stringify(this.read(tool)), Promise.resolve(shown));

    const base = await corrected(before(start));
    const rewrites: (() => void)[] = [];
    for (const [offset, message] of round.entries()) {
      for (const swipe of swipesOf(message)) {
        if (!madeIn(swipe).some((change) => isOf(tool, change))) continue;
        const after = await corrected([...before(start + offset), ...madeIn(swipe)]);
        const others = (): unknown[] => madeIn(swipe).filter((change) => !isOf(tool, change));
        rewrites.push(() =>
          setMade(swipe, [...others(), ...this.changeTo(after, tool, before(start + offset))]),
        );
      }
    }
    return () => {
      addKept(this.messages[start - 1] ?? this.opening, this.changeTo(base, tool, before(start)));
      for (const rewrite of rewrites) rewrite();
      // Needed only where messages have been moved.
      this.write(tool, shown);
    };
  }

  /** For messages that were taken out of the middle: the one that now stands at `index` keeps their changes. */
  inherit(removed: readonly StoryMessage[], index: number): void {
    const heir = this.messages[index];
    if (heir) addKept(heir, removed.flatMap(heldBy));
  }

  /** For replies that were taken off the end to be written anew. What they kept was not their own. */
  reclaim(removed: readonly Keeper[]): void {
    addKept(this.messages.at(-1) ?? this.opening, removed.flatMap(keptBy));
  }

  private changes(): unknown[] {
    const changes = [...keptBy(this.opening)];
    // A long chat is read several times for each reply, and `flatMap` takes many times as long.
    for (const message of this.messages) {
      for (const change of keptBy(message)) changes.push(change);
      for (const change of madeIn(message)) changes.push(change);
    }
    return changes;
  }

  /** The change, if any is needed, that makes `standing` of `changes`. */
  private changeTo(standing: Standing, tool: string, changes: readonly unknown[]): Change[] {
    const old = sum(tool, changes);
    const patch = old ? diff(old, standing) : { set: standing };
    const order =
      1 +
      this.changes()
        .filter(isChange)
        .reduce((most, { order }) => Math.max(most, order), 0);
    return patch ? [{ version: VERSION, order, tool, patch }] : [];
  }

  /** Where the messages begin that a swipe or Regenerate would replace. */
  private lastRoundStart(): number {
    const { messages } = this;
    const round = messages.at(-1)?.extra?.gen_id;
    const isInRound = ({ is_user: isUser, extra }: StoryMessage, index: number): boolean =>
      !isUser && (index === messages.length - 1 || (round !== undefined && extra?.gen_id === round));
    return messages.findLastIndex((message, index) => !isInRound(message, index)) + 1;
  }
}
