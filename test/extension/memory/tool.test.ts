import t from 'tap';
import { Relevance } from '../../../src/extension/memory/relevance.js';
import { answerCall, listed } from '../../../src/extension/memory/tool.js';

const TEXTS = [
  'Ann’s horse is called Ember.',
  'Ann is afraid of deep water.',
  'He said that she was not here.',
  '安娜害怕蜘蛛。',
  '我的剑在山洞里。',
  'さくらは猫が好きです。',
  '민수는 사과를 좋아한다.',
  'Борис прячет золото в колодце.',
  'แอนชอบกินมะม่วง',
  'المفتاح تحت الحجر',
];
const relevance = new Relevance();
const call = (args: object, texts = TEXTS) => answerCall(JSON.stringify(args), texts, relevance);

await t.test('what bears on the scene is found in any script, and nothing else', async (t) => {
  for (const [said, index] of [
    ['He saddles the horses, and she does not.', 0],
    ['我的天，墙上有一只蜘蛛！', 3],
    ['あの猫はかわいいです', 5],
    ['사과가 있어요?', 6],
    ['Где золото?', 7],
    ['มีมะม่วงไหม', 8],
    ['أين المِفتاح؟', 9],
  ] as const)
    t.strictSame(relevance.rank(TEXTS, [said]), [TEXTS[index]]);
  t.strictSame(relevance.rank(TEXTS, ['He was not here, she said nothing.']), [TEXTS[2]]);
  t.strictSame(relevance.rank(TEXTS, ['Good morning!']), []);
});

await t.test('the last message counts most, and a rare word more than a common one', async (t) => {
  t.strictSame(relevance.rank(TEXTS, ['The water.', 'The horse.']), [TEXTS[0], TEXTS[1]]);
  const many = ['Ann lost a locket.', ...Array.from({ length: 500 }, (_, day) => `Ann slept on day ${day}.`)];
  t.strictSame(relevance.rank(many, ['Ann finds the locket']), [many[0]]);
});

await t.test('a list keeps to its room', async (t) => {
  const long = Array.from({ length: 20 }, () => '字'.repeat(100));
  t.strictSame(
    [listed(TEXTS), listed(long), listed(long, 700), listed(long, 10)].map((list) => list.split('\n').length),
    [8, 3, 2, 1],
  );
  t.equal(listed(['x'.repeat(9000)]).length, 402);
});

await t.test('remember, recall and forget', async (t) => {
  t.strictSame(call({ action: 'Remember', text: ' two\nlines ' }).change, { text: 'two lines' });
  t.strictSame(call({ action: 'recall', text: 'horses' }), { result: `- ${TEXTS[0]}` });
  t.match(call({ action: 'recall', text: 'pony' }).result, /^No memory has these words. Your latest:\n- الم/);
  t.match(call({ action: 'recall' }).result, /^Your latest/);
  t.strictSame(call({ action: 'forget', text: 'deep water' }).change, { text: TEXTS[1], forgets: true });
  t.equal(call({ action: 'forget', text: 'a cat' }, ['a cat', 'a black cat']).result, 'Forgot: a cat');
});

await t.test('a mistake is told how to mend it', async (t) => {
  for (const args of [{}, { remember: 'x' }, { action: 'save', text: 'x' }, { action: 'forget', text: ' ' }])
    t.throws(() => call(args), /as in \{"action": "remember"/);
  t.throws(() => call({ action: 'remember', text: 'x'.repeat(401) }), /at most 400 characters. Shorten/);
  t.throws(() => call({ action: 'forget', text: 'Ann' }), /whole text of one of these:\n- Ann is.*\n- Ann’s/);
  t.throws(() => call({ action: 'forget', text: 'pony' }), /Use "recall"/);
  const full = Array.from({ length: 10_000 }, (_, index) => String(index));
  t.throws(() => call({ action: 'remember', text: 'x' }, full), /Forget one first/);
});
