// Every character's memories, in one file of the user's. A lorebook would not do: old tabs save theirs whole.
import { Mutex } from '../../../base/async.js';
import type { Emitter } from '../../../base/emitter.js';
import { recordOf, type JsonObject } from '../../../base/json/values.js';
import { t } from '../../i18n/translate.js';
import { inRenamedChat, readBook, type Book } from '../../memory/book.js';
import { onEvent, toast } from '../context.js';
import { UserFile } from '../user-files.js';

/** The name is fixed, so that even an old tab keeps it from Clean-Up. */
const FILE = 'mcp-hub-memories.json';

/** By the card's file name. Never in the card, which gets shared. */
type BooksByCard = Readonly<Record<string, Book>>;

function read({ characters }: JsonObject): { characters: BooksByCard } {
  const books = Object.entries(recordOf(characters));
  return { characters: Object.fromEntries(books.map(([avatar, book]) => [avatar, readBook(book)])) };
}

async function create(isDamaged: boolean): Promise<object> {
  const text = t('The file of memories was damaged. A copy is kept as {name}.', {
    name: `user/files/${FILE}.damaged`,
  });
  if (isDamaged) toast('warning', text, { timeOut: 0 });
  return {};
}

function moved(byCard: BooksByCard, from: string, to?: string): BooksByCard {
  const { [from]: book, [to ?? from]: replaced, ...others } = byCard;
  if (!book && !replaced) return byCard;
  return book && to ? { ...others, [to]: book } : others;
}

function tellOfFailure(): void {
  const text = t('A change to the memories could not be saved. Check them under MCP Hub.');
  toast('error', text, { preventDuplicates: true });
}

export class Books {
  private readonly file = new UserFile({ name: FILE, version: 1, read, create, isLarge: true });
  readonly changed: Emitter = this.file.changed;
  private readonly turns = new Mutex();

  constructor() {
    onEvent('CHARACTER_RENAMED', (from, to) => this.revise((byCard) => moved(byCard, from, to)));
    onEvent('CHARACTER_DELETED', ({ character }) => this.revise((byCard) => moved(byCard, character.avatar)));
    onEvent('CHAT_RENAMED', ({ avatarId, groupId, oldFileName, newFileName }) => {
      const end = (file: string): string => `/${file.replace(/\.jsonl$/, '')}`;
      return this.reviseEach((book, avatar) =>
        groupId || avatar === avatarId ? inRenamedChat(book, end(oldFileName), end(newFileName)) : book,
      );
    });
  }

  /** Catches up with other tabs and devices, and with each revision asked for so far. */
  catchUp(): Promise<void> {
    return this.turns.run(() => this.file.catchUp());
  }

  of(avatar: string): Book {
    return this.file.data.characters[avatar] ?? [];
  }

  /** `of` has the change at once. If it cannot be saved the user is told, and this resolves to false. */
  change(avatar: string, change: (book: Book) => Book): Promise<boolean> {
    return this.save((byCard) => ({ ...byCard, [avatar]: change(byCard[avatar] ?? []) }));
  }

  /** Writes nothing if `revision` gives each book back. */
  reviseEach(revision: (book: Book, avatar: string) => Book): Promise<void> {
    return this.revise((byCard) => {
      const books = Object.entries(byCard).map(([avatar, book]) => [avatar, revision(book, avatar)] as const);
      return books.every(([avatar, book]) => book === byCard[avatar]) ? byCard : Object.fromEntries(books);
    });
  }

  private revise(revision: (byCard: BooksByCard) => BooksByCard): Promise<void> {
    const revise = async (): Promise<void> => {
      await this.file.catchUp();
      const { characters } = this.file.data;
      if (revision(characters) !== characters) void this.save(revision);
    };
    return this.turns.run(revise).catch(tellOfFailure);
  }

  private async save(change: (byCard: BooksByCard) => BooksByCard): Promise<boolean> {
    try {
      await this.file.update(({ characters }) => ({ characters: change(characters) }));
      // Now, so that the next message need not wait for the file.
      this.file.catchUp().catch(console.error);
      return true;
    } catch {
      tellOfFailure();
      return false;
    }
  }
}
