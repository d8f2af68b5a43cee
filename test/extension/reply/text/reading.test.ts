import t from 'tap';
import { readText } from '../../../../src/extension/reply/text/read.js';
import { ARGS, final, spellings, streaming, TAUGHT } from './samples.js';

const roll = { name: 'roll_dice', args: ARGS };
const compact = (raw: string, options = final) =>
  readText(raw, options).calls.map(({ name, args }) => ({ name, args: JSON.stringify(JSON.parse(args)) }));
const tagged = (inside: string) => `<tool_call>${inside}</tool_call>`;

void t.test('each spelling is a call, and no frame shows any of it', async (t) => {
  for (const [label, call] of spellings) {
    for (const story of ['', 'She swings.\n\n', 'She swings.', '她挥剑']) {
      const raw = story + call;
      const { calls: _, ...rest } = readText(raw, final);
      t.strictSame([compact(raw), rest], [[roll], { story, end: raw.length, isFinished: false }], label);
      const frames = Array.from(raw, (_, length) => readText(raw.slice(0, length + 1), streaming));
      t.ok(
        frames.every((frame) => story.startsWith(frame.story) && !frame.isFinished && !frame.unreadable),
        label,
      );
    }
  }
});

void t.test('calls in a row all count, and what follows them is dropped', async (t) => {
  for (const [label, call] of spellings) {
    const calls = `${call}\n${call}`;
    for (const after of ['\n<tool_response>20</tool_response>', `\nA natural 20! ${TAUGHT}`]) {
      const { end, isFinished, story } = readText(calls + after, streaming);
      t.strictSame(
        [compact(calls + after, streaming), end, isFinished, story],
        [[roll, roll], calls.length, true, ''],
        label,
      );
    }
  }
  for (const list of [
    '[get_time(), search()]',
    '```tool_code\nget_time()\nsearch()\n```',
    '[TOOL_CALLS][{"name": "get_time", "arguments": {}}, {"name": "search", "arguments": {}}]',
    '{"name": "get_time", "parameters": {}}; {"name": "search", "parameters": {}}',
    '{"tool_calls": [{"function": {"name": "get_time", "arguments": "{}"}}, {"name": "search", "args": {}}]}',
    'get_time{}search{}',
    tagged('get_time') + tagged('<function=search>\n</function>'),
  ]) {
    const { calls, story, end } = readText(list, final);
    t.strictSame(
      [calls.map(({ name, args }) => name + args), story, end],
      [['get_time{}', 'search{}'], '', list.length],
    );
  }
});

void t.test('sloppy JSON is understood', async (t) => {
  for (const raw of [
    tagged(`{"name": "roll_dice", "parameters": ${ARGS}}`),
    tagged(`{"args": ${ARGS}, "tool": "functions.roll_dice"}`),
    tagged(`{"name": "roll_dice", "arguments": ${JSON.stringify(ARGS)}}`),
    tagged(`\n\`\`\`json\n{"name": "roll_dice", "arguments": ${ARGS}}\n\`\`\`\n`),
    tagged(`{'name': 'roll_dice', 'arguments': {'formula': '1d20+3', 'why': 'to hit',},}`),
    tagged('{name: "roll_dice", arguments: {formula: “1d20+3”, why: "to hit"}}'),
    tagged('{"name": "roll_dice" "arguments": {"formula": "1d20+3" "why": "to hit"}}'),
    tagged('{"name": "roll_dice", "formula": "1d20+3", "why": "to hit"}'),
    tagged(`{"name": "roll_dice", "arguments": ${ARGS}`),
    tagged(`{"name": "roll_dice", "arguments": ${ARGS}}}`),
    tagged(`roll_dice ${ARGS}`),
    tagged(`roll_dice(${ARGS})`),
    TAUGHT.replaceAll('tool_call', 'TOOL_CALL'),
    TAUGHT.replace('</tool_call>', ''),
    TAUGHT.replace('}</tool_call>', ''),
    `\`\`\`json\n{"name": "roll_dice", "arguments": ${ARGS}}\n\`\`\``,
    `\`\`\`xml\n${TAUGHT}\n\`\`\``,
  ]) {
    const { story, end } = readText(raw, final);
    t.strictSame([compact(raw), story, end], [[roll], '', raw.length], raw);
  }
});

void t.test('values arrive as they were written', async (t) => {
  const argsOf = (raw: string) => readText(raw, final).calls[0]?.args.replace(/(?<=[:,]) /g, '');
  const json = (args: string) => argsOf(tagged(`{"name": "search", "arguments": ${args}}`));
  t.equal(json('{id: 12345678901234567890, v: 3.10}'), '{"id":12345678901234567890,"v":3.10}');
  t.equal(json(`{'q': 'it's "here"'}`), `{"q":"it's \\"here\\""}`);
  t.equal(json('{"q": "one\ntwo \\d"}'), '{"q":"one\\ntwo \\\\d"}');
  t.equal(json('{"q": "say "hi" now"}'), '{"q":"say \\"hi\\" now"}');
  t.equal(json('{"q": "}</tool_call>"}'), '{"q":"}</tool_call>"}');
  t.equal(
    argsOf(`[search(a=True, b=None, c=(1, 2), d="""x=("y")""")]`),
    '{"a":true,"b":null,"c":[1,2],"d":"x=(\\"y\\")"}',
  );
  t.equal(argsOf('<function=search>\n<parameter=q>\n 007\n\n</parameter>\n</function>'), '{"q":" 007\\n"}');
  t.equal(
    argsOf('<invoke name="search"><parameter name="n" string="false">[7]</parameter></invoke>'),
    '{"n":[7]}',
  );
});

void t.test('an unknown name counts only after a marker', async (t) => {
  for (const raw of [
    tagged('{"name": "fly"}'),
    '[TOOL_CALLS]fly[ARGS]{}',
    '<function=fly>{}</function>',
    tagged('fly'),
  ]) {
    t.strictSame(compact(raw), [{ name: 'fly', args: '{}' }]);
  }
  for (const raw of [
    '{"name": "fly", "arguments": {}}',
    '[fly(high=True)]',
    'fly{"high": true}',
    'call:fly{}',
    'searchDocuments{}',
  ]) {
    t.equal(readText(raw, final).story, raw);
  }
});

void t.test('text that only resembles markup is kept whole', async (t) => {
  for (const raw of [
    'a < b, <b>bold</b> [aside] {curly} {{user}} <tool',
    'The <tool_call> tag comes first, and the <tool_response> element after it.',
    'Use <tool_call> and </tool_call>, or `<tool_response>`.',
    '请使用<tool_call>标签。',
    'They search (in vain), search{{user}} and [search](https://example.com). Then they search',
    '{"name": "Ada", "arguments": 3} {"name": "search"} {"name": "search", "description": "", "parameters": {}}',
    '```python\nx = [search(q="a")]\n```\nor `[get_time()]`',
    '```json\n{"type": "inn", "id": 4}\n```',
    '{"type": "never closed',
  ]) {
    t.strictSame(readText(raw, final), { story: raw, calls: [], end: raw.length, isFinished: false });
  }
});

void t.test('ordinary text streams without delay', async (t) => {
  for (const raw of [
    'Hello',
    'A <b>bold',
    '{"name": "Ada", "hp": 1',
    '```json\n{"hp": 1',
    'They search the inn',
  ]) {
    t.equal(readText(raw, streaming).story, raw);
  }
});

void t.test('what is meant as a call but cannot be read is handed back, not shown', async (t) => {
  for (const unreadable of [
    tagged('please roll a die'),
    tagged(' please roll a die '),
    tagged(''),
    tagged('{"arguments": {}}'),
    tagged('{"name": "search", "arguments": "cats"}'),
    tagged('{"name": "search", "arguments": {"q": }}'),
    tagged('{"name": "search", "arguments": {"q": "a"}, "dryRun": true}'),
    tagged('{"name": "search", "arguments": {"q": "say "hi", then go"}}'),
    '<tool_call>',
    '[search("cats")]',
    tagged('search(q="a"\n[TOOL_CALLS]search[ARGS]{"q": "b"}'),
    '```tool_code\nimport os\n```',
    '{"type": "function", "name": "search", "parameters": {"q": "ca',
    '<tool_call>{"name": "search", "arguments": {"limit": 10',
  ]) {
    const raw = `Well. ${unreadable}`;
    t.strictSame(readText(raw, final), {
      story: 'Well. ',
      calls: [],
      unreadable,
      end: raw.length,
      isFinished: false,
    });
  }
  const { calls, end, unreadable } = readText(`${TAUGHT}\n<tool_call>{"na`, final);
  t.strictSame([calls.length, end, unreadable], [1, TAUGHT.length, '<tool_call>{"na']);
});

void t.test('a call that is cut off in a value never runs', async (t) => {
  for (const [label, call] of spellings) {
    for (const value of ['1d20+3', 'to hit']) {
      for (let length = 0; length <= value.length; length++) {
        const raw = call.slice(0, call.indexOf(value) + length);
        const { calls, story, unreadable } = readText(raw, final);
        if (calls.length > 0 || story || unreadable !== raw) t.fail(`${label}: ${raw}`);
      }
    }
    t.pass(label);
  }
});

void t.test('a made-up result is dropped', async (t) => {
  const storyOf = (raw: string) => readText(raw, final).story;
  t.equal(storyOf('I roll. <tool_response>{"total": 20}</tool_response> Done.'), 'I roll.  Done.');
  t.equal(storyOf('I roll. <tool_response> You hit </tool_response>'), 'I roll. ');
  t.equal(storyOf('I roll.\n<tool_response>\n2'), 'I roll.\n');
  t.equal(storyOf('[TOOL_RESULTS]20[/TOOL_RESULTS]```tool_output\n20\n```'), '');
});

void t.test('a call inside reasoning neither runs nor shows', async (t) => {
  const reasoning = { prefix: '«Hm\n', suffix: '\nSo»', startsOpen: false };
  const pairs = [
    ['<think>', '</think>'],
    ['[THINK]', '[/THINK]'],
    ['<|channel>thought', '<channel|>'],
    ['«Hm', 'So»'],
  ];
  for (const [open, close] of pairs) {
    for (const [label, call] of spellings) {
      const thought = `Maybe ${call}\nor not.${close}Hi. `;
      for (const [raw, startsOpen] of [
        [`${open} ${thought}`, false],
        [thought, true],
      ] as const) {
        const { story, calls } = readText(raw + tagged('get_time'), {
          ...final,
          reasoning: { ...reasoning, startsOpen },
        });
        if (story !== raw.replace(call, '') || calls.map(({ name }) => name).join() !== 'get_time')
          t.fail(`${label}: ${story}`);
      }
    }
    t.pass(open);
  }
  t.strictSame(readText(`<think>So ${TAUGHT}`, final).calls, []);
  t.strictSame(compact(`<think>Like <tool_call>{"name": "ro</think>${TAUGHT}`), [roll]);
});
