import fc from 'fast-check';
import t from 'tap';
import { exact, inert, inertJson } from '../../../src/extension/sillytavern/inert.js';
import { fenceValues, readCall } from '../../../src/extension/sillytavern/script-arguments.js';
import { pipedText } from '../../../src/extension/sillytavern/script-step.js';

const seeded = { seed: 12, numRuns: 500 };
const tricky = fc.string({ unit: fc.constantFrom(...'{}\\</a" =\n\u200b\u2063'.split(''), 'n=5') });
const unescapeBraces = (text: string) => text.replace(/\\([{}])/g, '$1');

/** The arguments of a line in which each macro gives `value`. */
function argsOf(line: string, value = '', named: Record<string, string> = {}) {
  const text = unescapeBraces(fenceValues(line).replace(/\{\{[^{}]*\}\}/g, () => value));
  return JSON.parse(readCall(named, text, () => ({})).argsJson);
}

await t.test('inert text comes back exact, after a script has stripped what it strips', async (t) => {
  const property = fc.property(tricky, (text) => {
    const fromJson = JSON.parse(exact(unescapeBraces(inertJson(text))));
    return exact(unescapeBraces(inert(text))) === text && fromJson === text;
  });
  t.doesNotThrow(() => fc.assert(property, seeded));
  t.equal(exact('{\u200b{a}} <\u200bb>'), '{\u200b{a}} <\u200bb>');
});

await t.test('what a macro gives stays one value', async (t) => {
  const line = fc.constantFrom(
    'note text={{pipe}} n=1',
    'note n=1 text="{{random:: "a" b}}"',
    'note {"text": "{{pipe}}", "n": "1"}',
    'note {"n":"1","text":"{{pipe}}"}',
  );
  const property = fc.property(line, tricky, (line, text) => {
    const { text: given, n, ...others } = argsOf(line, inert(text));
    return given === text && n === '1' && Object.keys(others).length === 0;
  });
  t.doesNotThrow(() => fc.assert(property, seeded));
});

await t.test('values without macros', async (t) => {
  t.strictSame(argsOf('note a="say \\"hi\\"" b=[1, 2] c= d=x=y'), {
    a: 'say "hi"',
    b: '[1, 2]',
    c: '',
    d: 'x=y',
  });
  t.strictSame(argsOf('note a="C:\\new\\" b="x"'), { a: 'C:\\new\\', b: 'x' });
  t.equal(
    readCall({ a: 'b' }, 'note {"id":9007199254740993}', () => ({})).argsJson,
    '{"a":"b","id":9007199254740993}',
  );
  t.throws(() => argsOf('note {"a": 1}', '', { a: '2' }), /“a” is given twice/);
  t.throws(() => argsOf('note [1]'), /one JSON object/);
});

await t.test('a pipe is taken for arguments only if it can be', async (t) => {
  const piped = (text: string, schema: object, named = {}) =>
    readCall({ tool: 'note', ...named }, text, () => ({ schema }), {
      keys: Object.keys(named),
      hasText: false,
    }).argsJson;
  t.equal(piped('hello', {}), '{}');
  t.equal(piped('{"a":1}', { type: 'object' }), '{"a":1}');
  t.equal(piped('a=1', { properties: { a: {} } }), '{"a":"1"}');
  t.equal(piped('{"a":1}', {}, { b: '2' }), '{"b":"2"}');
  t.equal(piped('{"a":1}', { properties: {} }), '{}');
  t.equal(piped('{broken', { additionalProperties: false }), '{}');
  t.throws(() => piped('{broken', { properties: { a: {} } }), /one JSON object/);
});

await t.test('a result that is one text is piped as it is, and any other is described', async (t) => {
  const text = 'data:image/png;base64,AAAA';
  t.equal(pipedText({ contents: [{ uri: 'a:b', text }] }), text);
  t.equal(pipedText({ content: [{ type: 'text', text: '' }], isError: false }), '');
  t.equal(pipedText({ content: [{ type: 'text', text: 'a' }], title: 'b' }), 'a\n{"title":"b"}');
});
