import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { Ledger, type Standing } from '../../../src/extension/story/ledger.js';

type Deed = (state: any) => void;
const TOOLS = ['a', 'b'];
const FRESH = { state: {}, pin: '' };

/** A tool that pins its whole state. */
function perform(deed: Deed, { state }: Pick<Standing, 'state'>): Standing {
  const next = structuredClone(state);
  deed(next);
  return {
    state: next,
    pin: Object.entries(next)
      .map(([key, value]) => `The value of ${key} is ${String(value)}`)
      .toSorted()
      .join('\n'),
  };
}

/** A chat that is treated as SillyTavern treats one. */
class Chat {
  messages: any[] = [];
  opening = {};

  get ledger() {
    return new Ledger(this.messages, this.opening);
  }

  add(isUser: boolean, round?: number) {
    const swipes = { swipe_id: 0, swipe_info: [{ extra: { gen_id: round } }] };
    this.messages.push({ is_user: isUser, extra: { gen_id: round }, ...(!isUser && swipes) });
  }

  swipeTo(index: number) {
    const last = this.messages.at(-1);
    last.swipe_id = index;
    last.extra = structuredClone((last.swipe_info[index] ??= { extra: { gen_id: last.extra.gen_id } }).extra);
  }

  reload() {
    Object.assign(this, JSON.parse(JSON.stringify(this)));
  }
}

/** The model: every deed has an owner, and those whose owners are on screen are done again in their order. */
interface Owner {
  isUser: boolean;
  round?: number;
  shown: number;
  swipes: number;
}
interface Done {
  tool: string;
  deed: Deed;
  /** None for the opening. */
  owner: Owner | undefined;
  /** None for the whole message. */
  swipe?: number;
}

const KINDS = [
  'say',
  'reply',
  'join',
  'call',
  'call',
  'call',
  'swipe',
  'swipe',
  'regenerate',
  'cut',
  'branch',
  'correct',
  'hide',
  'reload',
  'move',
] as const;
const actions = fc.array(fc.tuple(fc.constantFrom(...KINDS), fc.nat(99)), { maxLength: 60, size: 'max' });

await t.test('after any actions, state and pins are those of the story on screen', async (t) => {
  let compared = 0;
  const property = fc.asyncProperty(actions, fc.boolean(), async (steps, mayMove) => {
    const chat = new Chat();
    const owners: Owner[] = [];
    let deeds: Done[] = [];
    /** A deed was taken back from under a later one, which the model would do again and the ledger only keeps. */
    let isRebased = false;
    const isShown = ({ owner, swipe }: Done) =>
      !owner || (owners.includes(owner) && (swipe ?? owner.shown) === owner.shown);
    const standings = () => TOOLS.map((tool) => chat.ledger.read(tool));
    const roundStart = () =>
      owners.findLastIndex(({ isUser, round }) => isUser || round !== owners.at(-1)!.round) + 1;
    /** Deeds that a message keeps for after its own. */
    const late = new Set<Done>();
    const touchRound = () => {
      isRebased ||= [...late].some(({ owner }) => owners.slice(roundStart()).includes(owner!));
    };
    const add = (isUser: boolean, round?: number) => {
      chat.add(isUser, round);
      owners.push({ isUser, round, shown: 0, swipes: 1 });
    };

    for (const [time, [kind, number]] of steps.entries()) {
      const [last, before, tool, at] = [
        owners.at(-1),
        standings(),
        TOOLS[number % 2]!,
        number % (owners.length || 1),
      ];
      if (kind === 'say') add(true);
      else if (kind === 'reply' || kind === 'join') add(false, (kind === 'join' && last?.round) || time + 1);
      else if (kind === 'call') {
        const deed: Deed = (state) => {
          state.hp = (state.hp ?? 100) - number;
          if (number % 3 === 0) state.log = [...(state.log ?? []), `what happened at ${time}`].slice(-3);
          if (number % 5 === 0) delete state.log;
        };
        const after = perform(deed, chat.ledger.read(tool));
        chat.ledger.write(tool, after);
        assert.deepEqual(chat.ledger.read(tool), after);
        deeds.push({ tool, deed, owner: last, swipe: last?.shown });
      } else if (kind === 'correct') {
        const deed: Deed = (state) => (state.hp = 1000 + time);
        touchRound();
        (await chat.ledger.correct(tool, async (standing) => perform(deed, standing)))();
        assert.deepEqual(chat.ledger.read(tool), perform(deed, before[number % 2]!));
        deeds.push({ tool, deed, owner: owners[roundStart() - 1] });
        late.add(deeds.at(-1)!);
      } else if (kind === 'swipe' && last && !last.isUser) {
        touchRound();
        last.shown = number % (last.swipes + 1);
        last.swipes = Math.max(last.swipes, last.shown + 1);
        chat.swipeTo(last.shown);
      } else if (kind === 'regenerate' && last && !last.isUser) {
        touchRound();
        const start = roundStart();
        const removed = owners.splice(start);
        for (const done of deeds.filter(
          ({ owner, swipe }) => removed.includes(owner!) && swipe === undefined,
        )) {
          done.owner = owners.at(-1);
          late.add(done);
        }
        const messages = chat.messages.splice(start);
        chat.ledger.reclaim(messages);
        add(false, time + 1);
      } else if (kind === 'cut' && at < owners.length - 1) {
        deeds = deeds.filter((done) => done.owner !== owners[at] || isShown(done));
        const [removed] = owners.splice(at, 1);
        for (const done of deeds)
          if (done.owner === removed) Object.assign(done, { owner: owners[at], swipe: undefined });
        const messages = chat.messages.splice(at, 1);
        chat.ledger.inherit(messages, at);
      } else if (kind === 'branch') {
        // Deleting the last messages is the same.
        owners.length = chat.messages.length = Math.max(0, owners.length - (number % 3));
      } else if (kind === 'move' && mayMove && at < owners.length - 1) {
        for (const list of [owners, chat.messages]) list.splice(at, 2, list[at + 1], list[at]);
        isRebased = true;
      } else if (kind === 'hide' && last) chat.messages[at].is_system = true;
      else if (kind === 'reload') chat.reload();

      if (['say', 'reply', 'join', 'cut', 'move', 'hide', 'reload'].includes(kind))
        assert.deepEqual(standings(), before);
      if (isRebased) continue;
      const replay = (name: string) =>
        deeds
          .filter((done) => done.tool === name && isShown(done))
          .reduce<Standing>((standing, { deed }) => perform(deed, standing), FRESH);
      assert.deepEqual(standings(), TOOLS.map(replay));
      compared++;
    }
  });
  await t.resolves(fc.assert(property, { seed: 14, numRuns: 500 }));
  t.ok(compared > 5000, 'most steps were compared with the model');
});

await t.test('the chat grows with the changes, not with state times turns', async (t) => {
  const chat = new Chat();
  const fill: Deed = (state) =>
    Object.assign(state, Object.fromEntries(Array.from({ length: 500 }, (_, n) => [`key${n}`, n])));
  const turn = (deed: Deed) => {
    chat.add(false);
    chat.ledger.write('a', perform(deed, chat.ledger.read('a')));
    return JSON.stringify(chat).length;
  };
  const first = turn(fill);
  const last = Array.from({ length: 50 }, () => turn((state) => state.key250++)).at(-1)!;
  t.ok(first > 30_000 && last - first < 50 * 600, `${first} bytes, and then ${last}`);
});

await t.test('a copied message counts once', async (t) => {
  const chat = new Chat();
  const append: Deed = (state) => (state.log = ['a first entry that is long enough', ...(state.log ?? [])]);
  for (const _ of [1, 2, 3]) {
    chat.add(false);
    chat.ledger.write('a', perform(append, chat.ledger.read('a')));
  }
  const before = chat.ledger.read('a');
  chat.messages.push(structuredClone(chat.messages[1]));
  t.strictSame(chat.ledger.read('a'), before);
});

await t.test('damaged or foreign changes do no harm, and the story goes on', async (t) => {
  const change = (patch: unknown, fields = {}) => [{ version: 1, order: 1, tool: 'a', patch, ...fields }];
  const setState = (state: unknown, fields = {}) => change({ keys: { state: { set: state } } }, fields);
  const deep = JSON.parse(`${'{"a":'.repeat(3000)}1${'}'.repeat(3000)}`);
  const damaged = [
    'text',
    [null, 7, {}],
    change({ set: 7 }),
    setState([]),
    setState(deep),
    setState({ text: 'x'.repeat(300_000) }),
    setState({ hp: 1 }, { version: 2 }),
    change(null, { order: 1e308 }),
  ];
  for (const changes of damaged) {
    const ledger = new Ledger([{ is_user: false, extra: { mcpHubChanges: changes } }], {
      mcpHubKept: changes,
    });
    t.strictSame(ledger.read('a'), FRESH);
    for (const hp of [1, 2]) ledger.write('a', { state: { hp }, pin: 'p' });
    t.strictSame(ledger.read('a'), { state: { hp: 2 }, pin: 'p' });
  }
});
