import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { RawJson } from '../../../src/base/json/raw-json.js';
import { readJson } from '../../../src/base/json/read.js';

const FIELDS = { within: 'data', keys: ['args', 'result'] };

function read(text: string | Buffer, fields: Parameters<typeof readJson>[1] = FIELDS): any {
  return readJson(Buffer.from(text), fields);
}

function depthOf(value: unknown): number {
  return typeof value === 'object' && value !== null
    ? 1 + Math.max(0, ...Object.values(value).map(depthOf))
    : 0;
}

/** The reader must accept what JSON.parse accepts, with the same value, and nothing else. */
function agreesWithJsonParse(bytes: Buffer) {
  const reading = read(bytes);
  let expected: unknown;
  try {
    expected = JSON.parse(bytes.toString());
  } catch {
    return assert.equal(reading, 'not JSON');
  }
  const { data } = reading.value ?? {};
  for (const key of FIELDS.keys) if (data?.[key] !== undefined) data[key] = data[key].parse();
  assert.deepEqual(reading.value, expected);
}

const space = fc.constantFrom('', '', ' ', '\r\n\t');
const key = fc.constantFrom(
  '"data"',
  '"args"',
  '"result"',
  '"\\u0061rgs"',
  '"d\\u0061ta"',
  '"__proto__"',
  '"argz"',
);
const longString = fc
  .tuple(fc.nat(700), fc.string({ unit: 'binary' }), fc.nat(700))
  .map(([before, middle, after]) => JSON.stringify('x'.repeat(before) + middle + '骰'.repeat(after)));
const { document } = fc.letrec<{ value: string; document: string }>((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.json({ maxDepth: 2 }), longString, tie('document'), tie('document')),
  document: fc
    .array(fc.tuple(space, key, space, fc.constant(':'), space, tie('value'), space), { maxLength: 3 })
    .map((members) => `{${members.map((parts) => parts.join('')).join(',')}}`),
}));

await t.test('agrees with JSON.parse on documents with repeated and escaped keys', async (t) => {
  const property = fc.property(document, (text) => agreesWithJsonParse(Buffer.from(text)));
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 2000 }));
});

await t.test('agrees with JSON.parse after any byte is changed, added or cut', async (t) => {
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(...Buffer.from('"\\{}[],:0-.eu \n')));
  const property = fc.property(
    document,
    fc.nat(),
    fc.array(byte, { maxLength: 2 }),
    fc.nat(2),
    (text, place, added, cut) => {
      const bytes = Buffer.from(text);
      const at = place % bytes.length;
      agreesWithJsonParse(
        Buffer.concat([bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + cut)]),
      );
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 2, numRuns: 5000 }));
});

await t.test('a key is never taken for one that came before it', async (t) => {
  const spelling = fc.string({
    unit: fc.constantFrom('a', 'b', 'n', 'é', '\\\\', '\\n', '\\"'),
    maxLength: 4,
  });
  const property = fc.property(fc.array(spelling), (keys) =>
    agreesWithJsonParse(Buffer.from(`{${keys.map((key, index) => `"${key}":${index}`).join()}}`)),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 4, numRuns: 2000 }));
});

await t.test('every byte is judged rightly at every offset of a string', async (t) => {
  t.doesNotThrow(() => {
    for (const length of [20, 3000]) {
      for (let byte = 0; byte < 256; byte++) {
        for (let offset = length - 19; offset <= length + 1; offset++) {
          const bytes = Buffer.from(`"${'!'.repeat(length)}"`);
          bytes[offset] = byte;
          agreesWithJsonParse(bytes);
        }
      }
    }
  });
});

await t.test('numbers and words follow the grammar', async (t) => {
  const tokens = [
    '-0',
    '1E+2',
    '0.5e-1',
    '01',
    '1.',
    '.5',
    '-',
    '1e',
    '+1',
    'tru',
    'nulll',
    'NaN',
    '"\\u12g4"',
    '"\\x"',
  ];
  for (const token of tokens)
    t.doesNotThrow(() => agreesWithJsonParse(Buffer.from(`{"data":{"args":${token}}}`)), token);
});

await t.test('measures nesting, however deep', async (t) => {
  const property = fc.property(
    fc.jsonValue(),
    (value) => read(JSON.stringify(value)).depth === depthOf(value),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 3 }));
  t.equal(read(`{"data":{"args":${'['.repeat(1e6)}${']'.repeat(1e6)}}}`).depth, 1e6 + 2);
});

await t.test('keeps raw fields to the byte, and no reference to the input', async (t) => {
  const payload = `[1.0, 9007199254740993,\n"${'é'.repeat(2000)}"]`;
  const bytes = Buffer.from(`{"result": ${payload} ,"data":{"args":1}}`);
  const { value } = readJson(bytes, { keys: ['result'] }) as any;
  bytes.fill(0);
  t.equal(value.result.text(), payload);
  t.equal(value.result.maxValues, 4);
  t.equal(value.result.onOneLine().text(), payload.replace('\n', ''));
  const envelopes = ['é'.repeat(200), 'first', 'second'];
  t.strictSame(
    envelopes.map((text) => value.result.between(text, text)).map(String),
    envelopes.map((text) => text + payload + text),
  );
  t.strictSame(value.data, { args: 1 });
  t.equal(RawJson.of(undefined).text(), 'null');
});

await t.test('broken UTF-8 is never passed on', async (t) => {
  const bytes = Buffer.from(`{"data":{"result":"${'x'.repeat(2000)}"}}`).fill(0xff, 100, 101);
  t.ok(Buffer.from(read(bytes).value.data.result.source).includes('\ufffd'));
});

await t.test('only parsed values are counted against the limit', async (t) => {
  const many = `[${'0,'.repeat(600_000)}0]`;
  t.equal(read(`{"data":{"junk":${many}}}`), 'too many values');
  t.equal(read(`{"data":{${'"args":0,'.repeat(600_000)}"args":0}}`), 'too many values');
  t.equal(read(`{"data":{"args":${many}}}`).value.data.args.size, many.length);
});
