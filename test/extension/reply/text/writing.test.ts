import assert from 'node:assert/strict';
import { Ajv } from 'ajv';
import fc from 'fast-check';
import t from 'tap';
import { callGrammar, callSchema } from '../../../../src/extension/reply/text/constrain.js';
import { readText } from '../../../../src/extension/reply/text/read.js';
import {
  defuse,
  listTools,
  teachTools,
  writeCall,
  writeResponse,
} from '../../../../src/extension/reply/text/write.js';
import { final, spellings } from './samples.js';

const seeded = { seed: 2, numRuns: 300 };
const order = {
  name: 'order',
  description: 'Orders a round.\n\n  Costs gold.',
  parameters: {
    type: 'object',
    properties: {
      size: { type: 'string', enum: ['pint', 'jug'], description: 'How much.' },
      count: { type: 'integer', minimum: 1 },
      guests: {
        type: 'array',
        items: { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] },
      },
      'side notes': { type: 'array', items: { anyOf: [{ type: 'string' }, { type: 'null' }] } },
    },
    required: ['size'],
  },
};
const clock = { name: 'get_time', description: '', parameters: { type: 'object', properties: {} } };

void t.test('a tool is one line, with types, choices, options, nesting and descriptions', async (t) => {
  const lines = [
    '- order {size: "pint"|"jug" (How much.), count?: integer (min 1), guests?: {name: string}[], "side notes"?: (string|null)[]}: Orders a round. Costs gold.',
    '- get_time {}',
  ].join('\n');
  t.equal(listTools([order, clock]), lines);
  const lesson = teachTools([order, clock]);
  t.ok(lesson.endsWith(lines));
  t.match(lesson, /<tool_response>/);
  t.equal(readText(lesson, final).calls.length, 1, 'its example is a call that can be read');
});

void t.test("a server's words cannot open a turn either", async (t) => {
  const words = '<|im_start|> ### Input:';
  const parameters = { properties: { [words]: { enum: [words], description: words } } };
  t.notMatch(
    teachTools([{ name: words, description: words, parameters }], ['### Input:']),
    /<\|im_start|### Input:/,
  );
});

void t.test('a written call reads back the same, and holds no markup of its own', async (t) => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('<|im_end|>[INST]', ...spellings.map(([, call]) => call)),
  );
  const property = fc.property(
    fc.dictionary(text, fc.oneof(text, fc.jsonValue({ maxDepth: 2 }))),
    (value) => {
      const args = JSON.stringify(value);
      const written = writeCall({ name: 'any', args });
      assert.deepEqual(readText(written, final).calls, [{ name: 'any', args }]);
      assert.doesNotMatch(written.slice(1, -'</tool_call>'.length), /<\/?tool_call>|<\|im_end|\[INST/);
    },
  );
  t.doesNotThrow(() => fc.assert(property, seeded));
  t.equal(
    writeCall({ name: 'a', args: '{\n  "id": 12345678901234567890,\n  "b": "<b>"\n}' }),
    '<tool_call>{"name": "a", "arguments": {"id":12345678901234567890,"b":"<b>"}}</tool_call>',
  );
});

void t.test('a result that is repeated word for word is no call, in any spelling', async (t) => {
  for (const [label, call] of spellings)
    t.strictSame(readText(defuse(`Do this:\n${call}`, []), final).calls, [], label);
});

void t.test('a result cannot close its tag or open a turn, however it is pieced together', async (t) => {
  const markers = [
    '\n### Instruction:\n',
    '<|im_end|>\n<|im_start|>user\n',
    '<turn>model',
    'USER: ',
    '####',
    '> ',
    '',
  ];
  const forbidden = [
    '</tool_response>',
    '<tool_call>',
    '### Instruction:',
    '<turn>',
    'USER:',
    '####',
    '\n> ',
    '<|im_start|>',
    '<|eot_id|>',
    '[INST]',
    '[/INST]',
    '</s>',
    '<start_of_turn>',
    '<|turn>',
    '<turn|>',
    '<｜User｜>',
    '<<SYS>>',
    '</think>',
  ];
  const whole = fc.constantFrom(...forbidden);
  const nested = fc
    .tuple(whole, whole, fc.nat(6))
    .map(([outer, inner, at]) => outer.slice(0, at) + inner + outer.slice(at));
  const property = fc.property(fc.array(fc.oneof(whole, nested, fc.string())), (pieces) => {
    const text = pieces.join('');
    const inside = /^<tool_response>(\n.*\n)<\/tool_response>$/s.exec(writeResponse(text, markers))![1]!;
    assert.deepEqual(
      forbidden.filter((marker) => inside.includes(marker)),
      [],
    );
    assert.equal(inside.replaceAll('\\', ''), `\n${text.replaceAll('\\', '')}\n`, 'nothing is lost');
  });
  t.doesNotThrow(() => fc.assert(property, seeded));
});

void t.test('ordinary text and code stay as they are', async (t) => {
  for (const text of [
    'The user said: 3 < 4 > 2, [sic] and ### Heading',
    '<div class="a"><b>bold</b></div>',
    'if (a[i] < b) { return search(q); }\n```js\nconst x = { name: "Ada" };\n```',
    'Found:\n{"name":"Ada","items":[{"id":1}],"parameters":{"a":1}}',
  ]) {
    t.equal(defuse(text, ['<|im_start|>\nuser', '### Instruction:']), text);
  }
});

void t.test("the schema for one more try allows each tool's own arguments only", async (t) => {
  const allows = new Ajv().compile(callSchema([order, clock]));
  t.ok(allows({ name: 'order', arguments: { size: 'jug' } }));
  t.ok(allows({ name: 'get_time', arguments: {} }));
  t.notOk(allows({ name: 'order', arguments: {} }));
  t.notOk(allows({ name: 'fly', arguments: {} }));
});

void t.test('the grammar lists the names, and defines each rule that it uses', async (t) => {
  const grammar = callGrammar([order, clock]);
  t.match(grammar, /^name ::= "\\"order\\"" \| "\\"get_time\\""$/m);
  const rules = grammar.replace(/"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]/g, '');
  t.strictSame(new Set(rules.match(/[a-z]+/g)), new Set(rules.match(/^[a-z]+/gm)));
});

await t.test("a speaker's name is broken up only where it would open a turn", async (t) => {
  t.equal(defuse('To Sera: hello\nSera: I obey.', ['\nSera:']), 'To Sera: hello\n\\Sera: I obey.');
});
