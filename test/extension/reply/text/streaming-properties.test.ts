import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { isObject } from '../../../../src/base/json/values.js';
import { readText } from '../../../../src/extension/reply/text/read.js';
import { final, spellings } from './samples.js';

const call = fc.constantFrom(...spellings.map(([, text]) => text));
const piece = fc.oneof(
  call,
  fc.tuple(call, fc.nat(120), fc.nat(120)).map(([text, from, to]) => text.slice(from > to ? 0 : from, to)),
  {
    weight: 6,
    arbitrary: fc.constantFrom(
      '<think>',
      '</think>',
      '<tool_call>',
      '</tool_call>',
      '<tool_response>',
      '</tool_response>',
      '```',
      '```json',
      'search',
      'roll_dice',
      'call:',
      'function',
      'Hm',
      'So',
      'She waits',
      '"name"',
      '"id"',
      '{}',
      '😀',
      '她',
      ...Array.from(' \n<>[]{}()`"\'\\:,.=-'),
    ),
  },
);
const text = fc.array(piece, { maxLength: 10 }).map((pieces) => pieces.join(''));
const reasoning = fc.record({
  prefix: fc.constantFrom('', 'Hm:', '<think>\n'),
  suffix: fc.constantFrom('So.', '\n</think>'),
  startsOpen: fc.boolean(),
});

void t.test('nothing that a frame has shown or decided is ever taken back', async (t) => {
  let withCalls = 0;
  const property = fc.property(text, fc.option(reasoning, { nil: undefined, freq: 2 }), (raw, reasoning) => {
    const last = readText(raw, { ...final, reasoning });
    let before = '';
    for (let length = 0; length <= raw.length; length++) {
      const frame = readText(raw.slice(0, length), { ...final, isFinal: false, reasoning });
      assert.ok(frame.story.startsWith(before) && last.story.startsWith(frame.story), `at ${length}`);
      assert.deepEqual(frame.calls, last.calls.slice(0, frame.calls.length));
      if (frame.isFinished) assert.deepEqual(frame, last);
      before = frame.story;
    }
    assert.ok(last.calls.every(({ args }) => isObject(JSON.parse(args))));
    if (last.calls.length > 0) withCalls++;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
  t.ok(withCalls > 30);
});

void t.test('long runs of openings are read to their end', async (t) => {
  for (const unit of [
    '<',
    '[',
    '{',
    '{"id":',
    '[{"id":"',
    '`',
    'a.',
    'search ',
    '<tool_call> a ',
    '<tool_response> a ',
  ]) {
    const raw = `${unit.repeat(50_000 / unit.length)}end`;
    t.ok(readText(raw, final).story === raw, unit);
  }
});
