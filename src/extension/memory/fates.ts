// What swiping and deleting in a chat mean for the deeds of its replies.
import type { Fate } from './book.js';

interface Swipe {
  extra?: { mcpHub?: unknown } | undefined;
}

export interface SwipedMessage extends Swipe {
  swipe_id?: number;
  swipes?: string[];
  swipe_info?: Swipe[];
}

/** A chat at one moment: its messages in order, each with the fates of its deeds. */
export type Look = ReadonlyMap<SwipedMessage, readonly (readonly [id: string, fate: Fate])[]>;

type StoredRecord = { rounds?: ({ calls?: ({ deed?: unknown } | null)[] } | null)[] } | null | undefined;

/** This runs over the whole chat at each message, so it does not have `readRecord` copy every call. */
function deedsIn(swipe: Swipe | undefined, fate: Fate): [string, Fate][] {
  const deeds: [string, Fate][] = [];
  const rounds = (swipe?.extra?.mcpHub as StoredRecord)?.rounds;
  for (const round of Array.isArray(rounds) ? rounds : []) {
    for (const call of Array.isArray(round?.calls) ? round.calls : []) {
      if (typeof call?.deed === 'string') deeds.push([call.deed, fate]);
    }
  }
  return deeds;
}

function deedsOf(message: SwipedMessage): [string, Fate][] {
  const { swipe_id: shown = 0, swipes, swipe_info: info } = message;
  const all = Array.isArray(info) ? info.flatMap((swipe) => deedsIn(swipe, 'aside')) : [];
  // A new swipe starts with the `extra` of the one before.
  return [...all, ...deedsIn(message, swipes && shown >= swipes.length ? 'aside' : 'stands')];
}

export const lookAt = (chat: readonly SwipedMessage[]): Look =>
  new Map(chat.map((message) => [message, deedsOf(message)]));

/** A deed stands if any copy of its reply is shown. A hidden message counts as shown. */
export function fatesIn(look: Look): Map<string, Fate> {
  const fates = new Map<string, Fate>();
  for (const deeds of look.values()) {
    for (const [id, fate] of deeds) if (fates.get(id) !== 'stands') fates.set(id, fate);
  }
  return fates;
}

/**
 * Only a deed that was seen to go is gone: one that is merely absent may come from another device. Deleting the
 * last messages rewinds the story, while deleting an earlier one only tidies it, and leaves its deeds as they were.
 */
export function changedFates(before: Look, now: Look): Map<string, Fate> {
  const [old, current] = [fatesIn(before), fatesIn(now)];
  const changed = new Map([...current].filter(([id, fate]) => old.get(id) !== fate));
  const messages = [...before.keys()];
  const lastKept = messages.findLastIndex((message) => now.has(message));
  for (const [index, message] of messages.entries()) {
    const isTidied = index < lastKept && !now.has(message);
    for (const [id] of before.get(message)!) {
      if (!current.has(id) && !(isTidied && old.get(id) === 'stands')) changed.set(id, 'gone');
    }
  }
  return changed;
}
