import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { known, readBook, reworded, settled, withDeed, without } from '../../../src/extension/memory/book.js';
import { changedFates, fatesIn, lookAt } from '../../../src/extension/memory/fates.js';

const seeded = { seed: 14, numRuns: 1000 };
const TEXTS = ['a', 'b', 'c'];
const text = fc.constantFrom(...TEXTS);
const deeds = fc.array(fc.record({ text, forgets: fc.boolean() }), { maxLength: 2 });
const place = fc.nat(5);
const step = fc.oneof(
  fc.record({ kind: fc.constantFrom('reply', 'newSwipe', 'regenerate', 'continue'), deeds }),
  fc.record({ kind: fc.constantFrom('showSwipe', 'deleteSwipe', 'deleteFrom', 'deleteOne'), place }),
  fc.record({ kind: fc.constantFrom('open', 'copy', 'say'), place }),
  fc.record({ kind: fc.constantFrom('add', 'erase'), text }),
);

/** Chats as SillyTavern keeps them, the book that follows them, and beside both a plain log of what was done. */
class World {
  book = readBook([]);
  chats: any[][] = [[], []];
  key = 0;
  private seen = lookAt([]);
  /** `counts` asks the swipe that the deed was done in. */
  private log: { text: string; forgets: boolean; counts(): boolean }[] = [];
  private nextId = 0;

  get chat() {
    return this.chats[this.key]!;
  }

  get expected() {
    const last = (text: string) => this.log.findLast((deed) => deed.text === text && deed.counts());
    return TEXTS.filter((text) => last(text)?.forgets === false);
  }

  follow() {
    const now = lookAt(this.chat);
    const book = settled(this.book, String(this.key), changedFates(this.seen, now));
    this.book = readBook(JSON.parse(JSON.stringify(book)));
    this.seen = now;
  }

  private show(message: any, swipe: number) {
    message.swipe_id = swipe;
    message.extra = structuredClone(message.swipe_info[swipe].extra);
  }

  private generate(message: any, deeds: any[]) {
    const swipe = message.swipe_info[message.swipe_id];
    for (const { text, forgets } of deeds) {
      const id = String(++this.nextId);
      this.book = withDeed(this.book, text, { id, chat: String(this.key), forgets: forgets || undefined });
      const counts = () => !message.isRewound && message.swipe_info[message.swipe_id] === swipe;
      this.log.push({ text, forgets, counts });
      (swipe.extra.mcpHub ??= { version: 1, rounds: [] }).rounds.push({ calls: [{ deed: id }] });
    }
    this.show(message, message.swipe_id);
  }

  private rewind(from: number) {
    for (const message of this.chat.splice(from)) message.isRewound = true;
    this.follow();
  }

  do({ kind, deeds = [], place = 0, text }: any) {
    const last = this.chat.at(-1);
    if (kind === 'regenerate' && last) this.rewind(this.chat.length - 1);
    if (['reply', 'regenerate', 'say'].includes(kind)) {
      this.chat.push({ swipe_id: 0, swipes: [''], swipe_info: [{ extra: {} }] });
      this.generate(this.chat.at(-1), deeds);
    } else if (kind === 'open' || kind === 'copy') {
      this.key =
        kind === 'open' ? place % this.chats.length : this.chats.push(structuredClone(this.chat)) - 1;
      this.seen = lookAt(this.chat);
    } else if (kind === 'add' || kind === 'erase') {
      this.book = kind === 'add' ? withDeed(this.book, text) : without(this.book, text);
      this.log.push({ text, forgets: kind === 'erase', counts: () => true });
    } else if (!last) return;
    else if (kind === 'continue') this.generate(last, deeds);
    else if (kind === 'showSwipe') this.show(last, place % last.swipes.length);
    else if (kind === 'newSwipe') {
      last.swipe_id = last.swipes.length;
      this.follow();
      assert.deepEqual(known(this.book).sort(), this.expected, 'as the new swipe is written');
      last.swipes.push('');
      last.swipe_info.push({ extra: {} });
      this.generate(last, deeds);
    } else if (kind === 'deleteSwipe' && last.swipes.length > 1) {
      for (const list of [last.swipes, last.swipe_info]) list.splice(place % list.length, 1);
      this.show(last, Math.min(last.swipe_id, last.swipes.length - 1));
    } else if (kind === 'deleteOne' && place < this.chat.length - 1) this.chat.splice(place, 1);
    else if (kind !== 'deleteSwipe') this.rewind(place);
  }
}

await t.test('after any steps, what is known is what the replies that count have done', async (t) => {
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    const world = new World();
    for (const each of steps) {
      world.do(each);
      world.follow();
      assert.deepEqual(known(world.book).sort(), world.expected);
      assert.equal(settled(world.book, String(world.key), fatesIn(lookAt(world.chat))), world.book);
    }
  });
  t.doesNotThrow(() => fc.assert(property, seeded));
});

await t.test('a damaged chat or file does no harm', async (t) => {
  const odd = fc.jsonValue({ maxDepth: 3 });
  const message = fc.record({ swipe_id: fc.nat(2), swipes: odd, swipe_info: odd, extra: odd });
  const property = fc.property(fc.array(message), odd, (chat: any[], stored) => {
    const book = readBook(['kept', stored, { text: 'odd', deeds: stored }]);
    assert.equal(known(settled(book, 'chat', changedFates(lookAt(chat), lookAt([]))))[0], 'kept');
  });
  t.doesNotThrow(() => fc.assert(property, { ...seeded, numRuns: 200 }));
});

await t.test('a memory that the user has corrected keeps its place, and outlasts its reply', async (t) => {
  const book = withDeed(withDeed([], 'typo', { id: '1', chat: 'chat' }), 'later');
  const corrected = reworded(book, 'typo', 'right');
  t.strictSame(known(settled(corrected, 'chat', new Map([['1', 'gone']]))), ['right', 'later']);
  t.strictSame(known(reworded(book, 'typo', 'later')), ['later']);
});

await t.test('only the latest 500 forgotten ones are kept', async (t) => {
  let book = readBook(Array.from({ length: 600 }, (_, index) => `fact ${index}`));
  for (const text of known(book).slice(1)) book = withDeed(book, text, { id: text, forgets: true });
  t.strictSame([known(book), book.length, book[1]!.text], [['fact 0'], 501, 'fact 100']);
});
