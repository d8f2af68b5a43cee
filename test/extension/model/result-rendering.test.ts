import t from 'tap';
import { renderResult } from '../../../src/extension/model/render-result.js';

const data = Buffer.alloc(30, 'picture').toString('base64');
const png = { mimeType: 'image/png', data };
const textOf = (result: unknown) => renderResult(result).text;
const said = (text: string) => ({ type: 'text', text });

void t.test('plain results are text or JSON', async (t) => {
  t.equal(textOf('a "quoted"\nline {{user}} <b>'), 'a "quoted"\nline {{user}} <b>');
  for (const value of [
    0,
    false,
    null,
    [1],
    { total: 7 },
    { content: 'mine' },
    { contents: ['a'], page: 1 },
  ]) {
    t.strictSame(renderResult(value), { text: JSON.stringify(value), media: [] });
  }
});

void t.test('MCP text is unwrapped, and structured content is not said twice', async (t) => {
  t.equal(textOf({ content: [said('one'), said('two')], isError: false, _meta: {} }), 'one\ntwo');
  t.equal(textOf({ content: [said('{"a":1}')], structuredContent: { a: 1 } }), '{"a":1}');
  t.equal(textOf({ content: [], structuredContent: { a: 1 } }), '{"a":1}');
  t.equal(textOf({ content: [said('one')], nextPage: 2 }), 'one\n{"nextPage":2}');
  for (const empty of ['', { content: [] }]) t.match(textOf(empty), /no content/);
});

void t.test('an image is set aside wherever it is', async (t) => {
  const blob = { uri: 'file:///a.png', mimeType: 'IMAGE/PNG', blob: data };
  const results = [
    { content: [said('Look'), { type: 'image', ...png }] },
    { content: [{ type: 'resource', resource: blob }] },
    { content: [{ type: 'image', ...png }], structuredContent: { content: [{ type: 'image', ...png }] } },
    { content: [said(`![a](data:image/png;base64,${data})`)] },
    { uri: blob.uri, contents: [blob] },
    { chart: png },
    `data:image/png;base64,${data}`,
  ];
  for (const result of results) {
    const { text, media } = renderResult(result);
    t.strictSame(media, [{ ...png, label: 'Image 1' }]);
    t.match(text, /\[Image 1: .*image\/png, 30 bytes\]/);
    t.notMatch(text, data);
  }
});

void t.test('a large image inside text is set aside too', async (t) => {
  const large = Buffer.alloc(12_000_000).toString('base64');
  t.equal(textOf(`data:image/png;base64,${large} ok`), '[Image 1: image/png, 12000000 bytes] ok');
});

void t.test('other binary content is named, not sent', async (t) => {
  const content = [
    { type: 'audio', mimeType: 'audio/midi', data },
    { type: 'image', mimeType: 'image/svg+xml', data },
    { type: 'image', mimeType: 'image/png', data: '"><b' },
    { type: 'resource', resource: { uri: 'file:///a.zip', blob: data } },
  ];
  const names = ['audio/midi, 30', 'image/svg+xml, 30', 'image/png, 3', 'file:///a.zip, 30'];
  t.strictSame(renderResult({ content }), {
    text: names.map((name) => `[Binary content, not shown: ${name} bytes]`).join('\n'),
    media: [],
  });
});

void t.test('resources give their text, and their address where there may be several', async (t) => {
  const note = { uri: 'note://1', text: 'Hello' };
  t.equal(textOf({ contents: [note] }), 'Hello');
  t.equal(textOf({ contents: [note, note] }), '[Resource: note://1]\nHello\n[Resource: note://1]\nHello');
  t.equal(textOf({ content: [{ type: 'resource', resource: note }] }), '[Resource: note://1]\nHello');
  const link = { type: 'resource_link', uri: 'note://1', name: 'First' };
  t.equal(textOf({ content: [link] }), '[Resource link: note://1, First]');
});

void t.test('a summary comes with the data beside it', async (t) => {
  const both = (text: string, structuredContent: unknown) =>
    textOf({ content: [said(text)], structuredContent });
  t.equal(both('Found 2 inns.', { inns: ['Boar', 'Swan'] }), 'Found 2 inns.\n{"inns":["Boar","Swan"]}');
  t.equal(both('7', { total: 7, dice: [3, 4] }), '7\n{"total":7,"dice":[3,4]}');
  t.equal(both('{"a":1}', { a: 1, b: 2 }), '{"a":1}\n{"a":1,"b":2}');
  t.equal(both('Counted.', [1, 2]), 'Counted.\n[1,2]');
  t.equal(both('None of 10.', 0), 'None of 10.\n0');
  const page = 'A long page. '.repeat(20);
  t.equal(both(page, { page, next: 2 }), `${page}\n{"next":2}`);
});

void t.test('data that the text repeats, in any layout or wrapping, is read once', async (t) => {
  const cases: [string[], unknown][] = [
    [['{\n  "b": [1.0],\n  "a": "\\u00e9"\n}'], { a: 'é', b: [1] }],
    [['Done.', '{"a":1}'], { a: 1 }],
    [['It is:\n```json\n{ "a": "b c" }\n```'], { a: 'b c' }],
    [['line one\nline two\n'], { content: 'line one\nline two\n' }],
    [['7'], { result: 7 }],
    [['[{"name":"Ada"}]'], { entities: [{ name: 'Ada' }] }],
    [['{"a":1}', 'two'], { result: [{ a: 1 }, 'two'] }],
    [['Saved.'], { content: [said('Saved.')] }],
    [['Saved.'], {}],
  ];
  for (const [texts, structuredContent] of cases) {
    t.equal(textOf({ content: texts.map(said), structuredContent }), texts.join('\n'));
  }
});
