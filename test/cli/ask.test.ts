import t from 'tap';
import { interview } from '../../src/cli/ask.js';

async function answer(params: Record<string, unknown>, typed: string[]) {
  const printed = t.capture(console, 'error');
  const result = await interview('tool', params, async () => typed.shift()!);
  return { result, shown: printed.args().join('\n'), unused: typed.length };
}

await t.test('a form is asked field by field, and a wrong value again', async (t) => {
  const properties = {
    name: { type: 'string', minLength: 2 },
    age: { type: 'integer', maximum: 150 },
    door: {
      oneOf: [
        { const: 'l', title: 'Left' },
        { const: 'r', title: 'Right' },
      ],
    },
    bag: { type: 'array', items: { enum: ['rope', 'lamp'] } },
    brave: { type: 'boolean', default: true },
  };
  const form = { message: 'Who?\u001b[2J', requestedSchema: { properties, required: ['name'] } };
  const { result, shown, unused } = await answer(form, [
    'y',
    '',
    'A',
    'Ada',
    '1.5',
    '200',
    '36',
    '3',
    'right',
    '2, 1',
    '',
  ]);
  t.same(result, {
    action: 'accept',
    content: { name: 'Ada', age: 36, door: 'r', bag: ['lamp', 'rope'], brave: true },
  });
  t.equal(unused, 0);
  t.match(shown, /\| Who\?\\u001b/, "the tool's text cannot steer the terminal");
  t.same((await answer(form, ['n'])).result, { action: 'decline' });
});

await t.test('a link is shown whole, and needs a yes', async (t) => {
  const link = { mode: 'url', message: 'Sign in', url: 'https://sign-in.example/a?b=c' };
  t.same((await answer(link, [''])).result, { action: 'decline' });
  const { result, shown } = await answer(link, ['y']);
  t.same(result, { action: 'accept' });
  t.match(shown, /https:\/\/sign-in\.example\/a\?b=c/);
});
