// One character's memories. Each keeps the deeds that made or unmade it, so that any of them can be taken back.
import { isObject, listOf } from '../../base/json/values.js';

/** A remembering or a forgetting. One without an id is the user's, and no swipe undoes it. */
export interface Deed {
  /** The call in the chat has it too. That is all that a chat holds, so none can bring memories of its own. */
  readonly id?: string | undefined;
  /** The key of the only chat that can take it back. */
  readonly chat?: string | undefined;
  readonly forgets?: true | undefined;
  /** Its swipe is not the one shown. */
  readonly isAside?: true | undefined;
}

export interface Memory {
  /** No two of a book have the same. */
  readonly text: string;
  /** The last that is not aside decides. */
  readonly deeds: readonly Deed[];
}

/** The oldest first. */
export type Book = readonly Memory[];

/** What has become of a deed's reply: it counts, another swipe is shown, or it was deleted. */
export type Fate = 'stands' | 'aside' | 'gone';

/** Memories that are forgotten or swiped away are kept in case the user swipes back. */
const MOST_DORMANT = 500;
const BY_THE_USER: Deed = {};

/** One line of well-formed text. */
export const tidy = (text: string): string =>
  text
    .replace(/\p{Cs}/gu, '')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();

function isKnown({ deeds }: Memory): boolean {
  const last = deeds.findLast(({ isAside }) => !isAside);
  return last !== undefined && !last.forgets;
}

export const known = (book: Book): string[] => book.filter(isKnown).map(({ text }) => text);

function pruned(book: Book): Book {
  const kept = book.filter(({ deeds }) => deeds.some(({ forgets }) => !forgets));
  const dropped = new Set(kept.filter((memory) => !isKnown(memory)).slice(0, -MOST_DORMANT));
  return kept.filter((memory) => !dropped.has(memory));
}

export function withDeed(book: Book, text: string, deed = BY_THE_USER): Book {
  const earlier = book.find((memory) => memory.text === text)?.deeds ?? [];
  const deeds = deed.id ? [...earlier.filter(({ id }) => id !== deed.id), deed] : [deed];
  return pruned([...without(book, text), { text, deeds }]);
}

/** For good: no swipe brings it back. */
export const without = (book: Book, text: string): Book => book.filter((memory) => memory.text !== text);

/** The memory keeps its place, and is the user's from now on. */
export function reworded(book: Book, old: string, text: string): Book {
  if (!book.some((memory) => memory.text === old)) return withDeed(book, text);
  return (old === text ? book : without(book, text)).map((memory) =>
    memory.text === old ? { text, deeds: [BY_THE_USER] } : memory,
  );
}

/** `fates` is by the deed's id. Gives the same book if nothing changes. */
export function settled(book: Book, chat: string, fates: ReadonlyMap<string, Fate>): Book {
  const newFate = (deed: Deed): Fate | undefined => {
    const fate = deed.chat === chat ? fates.get(deed.id!) : undefined;
    return fate === (deed.isAside ? 'aside' : 'stands') ? undefined : fate;
  };
  if (!book.some(({ deeds }) => deeds.some(newFate))) return book;
  const settle = (deed: Deed): Deed[] => {
    const fate = newFate(deed);
    if (fate === 'gone') return [];
    return [fate ? { ...deed, isAside: fate === 'aside' || undefined } : deed];
  };
  return pruned(book.map(({ text, deeds }) => ({ text, deeds: deeds.flatMap(settle) })));
}

/** For when chats whose keys end in `oldEnd` have been renamed. Gives the same book if nothing changes. */
export function inRenamedChat(book: Book, oldEnd: string, newEnd: string): Book {
  const isMoved = ({ chat }: Deed): boolean => typeof chat === 'string' && chat.endsWith(oldEnd);
  if (!book.some(({ deeds }) => deeds.some(isMoved))) return book;
  const move = (deed: Deed): Deed =>
    isMoved(deed) ? { ...deed, chat: deed.chat!.slice(0, -oldEnd.length) + newEnd } : deed;
  return book.map(({ text, deeds }) => ({ text, deeds: deeds.map(move) }));
}

/** Takes any value. An entry without deeds, as a person would write it, is the user's. */
export function readBook(stored: unknown): Book {
  return listOf(stored).flatMap((entry): Memory[] => {
    const { text, deeds } = isObject(entry) ? entry : { text: entry, deeds: undefined };
    if (typeof text !== 'string') return [];
    return [{ text, deeds: Array.isArray(deeds) ? deeds.filter(isObject) : [BY_THE_USER] }];
  });
}
