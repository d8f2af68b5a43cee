import t from 'tap';
import { NativeReader } from '../../../../src/extension/reply/native/read.js';
import { PROVIDERS } from '../../../browser/support/providers/server.js';

function read(events: unknown[], provider = { source: 'custom', model: 'local' }) {
  const reader = new NativeReader(provider, ['roll', 'look']);
  for (const event of events) reader.read(typeof event === 'string' ? event : JSON.stringify(event));
  return reader;
}
const delta = (fields: object) => ({ choices: [{ delta: fields }] });
const piece = (name: string | undefined, args: unknown, fields = {}) =>
  delta({ tool_calls: [{ function: { name, arguments: args }, ...fields }] });
const callsOf = (...events: unknown[]) => read(events).calls.map(({ name, args }) => `${name} ${args}`);

void t.test("each provider's stream gives its calls, with the digits of large integers", async (t) => {
  const calls = [
    { name: 'roll', args: '{"id":12345678901234567891}' },
    { name: 'look', args: '{}' },
  ];
  for (const [name, provider] of Object.entries(PROVIDERS)) {
    const events = provider.wire.events({ story: 'Well.', reasoning: 'Hm.', calls }, provider);
    t.strictSame(
      read(events, provider).calls.map(({ name, args }) => ({ name, args })),
      calls,
      name,
    );
  }
});

void t.test("servers that only resemble OpenAI's are understood", async (t) => {
  const both = ['roll {"a":1}', 'look {}'];
  t.strictSame(callsOf(piece('roll', '{"a":1}'), piece('look', '{}')), both, 'no index or id');
  t.strictSame(
    callsOf(piece('roll', '{"a":1}', { index: 0, id: 'a' }), piece('look', '', { index: 0, id: 'b' })),
    both,
    'one index',
  );
  t.strictSame(callsOf(piece('roll', { a: 1 }), piece('look', {})), both, 'arguments as objects');
  t.strictSame(
    callsOf(piece('roll', '{"a":', { id: 'a' }), piece('roll', '{}}', { id: 'a' })),
    ['roll {"a":{}}'],
    'the name in each piece',
  );
  t.strictSame(
    callsOf(piece('roll', '{"a"', { id: 'a' }), piece(undefined, ':1}', { id: 'b' })),
    ['roll {"a":1}'],
    'a new id in each piece',
  );
});

void t.test('a name is known before the arguments end, and noise gives no call', async (t) => {
  t.strictSame(callsOf(piece('roll', '{"a"')), ['roll {"a"']);
  const search = {
    type: 'content_block_start',
    content_block: { type: 'server_tool_use', name: 'web_search' },
  };
  t.strictSame(callsOf('[DONE]', 'null', { choices: 1 }, delta({ tool_calls: [null, {}] }), search), []);
});

void t.test('only the reasoning that later replies need is for the chat file', async (t) => {
  const events = [delta({ reasoning_content: 'Hm.' }), piece('roll', '{}')];
  t.strictSame(read(events, PROVIDERS.DeepSeek).echo!.fields, { reasoning_content: 'Hm.' });
  t.strictSame(read(events, PROVIDERS.Grok).echo!.fields, {});
  t.equal(read([piece('roll', '{}')]).echo, undefined);
});

void t.test('thinking that is bound to an unchanged prompt is not sent back', async (t) => {
  const answer = { content: [{ type: 'thinking', thinking: 'Hm.', signature: 'x' }] };
  const isEchoed = (model: string) => read([answer], { source: 'claude', model }).echo !== undefined;
  const models = ['claude-haiku-4-5', 'claude-opus-5', 'claude-opus-5-20260101', 'claude-fable-5-1'];
  t.strictSame(models.map(isEchoed), [true, true, true, false]);
});
