// Takes back what a reply remembered or forgot when the user discards that reply.
import { batched } from '../../../base/async.js';
import { settled, type Fate } from '../../memory/book.js';
import { changedFates, fatesIn, lookAt, type Look } from '../../memory/fates.js';
import { chatKey } from '../../tools/chat-switches.js';
import { context, onEvent } from '../context.js';
import type { Books } from './books.js';

interface Seen {
  readonly chat: string;
  readonly look: Look;
}

const see = (): Seen => ({ chat: chatKey(), look: lookAt(context().chat) });

/** It also runs while memory is unticked, but asks for the file only when a deed's fate changes. */
export class Rewind {
  private seen = see();
  /** Deletions that follow at once count as one, since /cut deletes the last messages from the first on. */
  private afterDeleting: Seen | undefined;

  constructor(private readonly books: Books) {
    const followSoon = batched(0, () => this.followDeleting());
    onEvent('MESSAGE_DELETED', () => {
      this.afterDeleting = see();
      followSoon();
    });
    onEvent('CHAT_CHANGED', () => {
      this.followDeleting();
      this.seen = see();
    });
    for (const name of ['MESSAGE_SWIPED', 'MESSAGE_SENT', 'MESSAGE_RECEIVED', 'GENERATION_ENDED'] as const)
      onEvent(name, () => this.follow());
  }

  /** Also mends what a closed tab or a failed save has left undone. */
  settleAll(): void {
    this.follow();
    const fates = fatesIn(this.seen.look);
    if (fates.size > 0) this.settle(this.seen.chat, fates);
  }

  private follow(): void {
    this.followDeleting();
    // SillyTavern empties a chat that is being left, which deletes nothing.
    if (context().chat.length > 0) this.moveOn(see());
  }

  private followDeleting(): void {
    if (this.afterDeleting) this.moveOn(this.afterDeleting);
    this.afterDeleting = undefined;
  }

  private moveOn(now: Seen): void {
    const before = this.seen;
    this.seen = now;
    const fates = before.chat === now.chat ? changedFates(before.look, now.look) : undefined;
    if (fates?.size) this.settle(now.chat, fates);
  }

  private settle(chat: string, fates: ReadonlyMap<string, Fate>): void {
    void this.books.reviseEach((book) => settled(book, chat, fates));
  }
}
