// A question as it is read, and the answers that pass its checks.
import { Ajv } from 'ajv';
import fc from 'fast-check';
import t from 'tap';
import { checkEntry, contentOf, firstEntry, type Entry } from '../../../src/extension/question/check.js';
import { askWith, type OpenQuestion } from '../../../src/extension/question/open.js';
import { readQuestion } from '../../../src/extension/question/read.js';
import { fits } from '../../support/fits.js';

const formOf = (properties: object, required: string[] = []): any =>
  readQuestion({ message: 'Well?', requestedSchema: { type: 'object', properties, required } });
const fieldOf = (schema: object) => formOf({ it: schema }, ['it']).fields[0];

await t.test('each way to list choices is read', async (t) => {
  const titled = [{ const: 'a', title: 'A' }];
  const choices = [{ value: 'a', title: 'A' }];
  fits(t, fieldOf({ type: 'string', enum: ['a'] }), { kind: 'one', choices: [{ value: 'a', title: 'a' }] });
  fits(t, fieldOf({ type: 'string', enum: ['a'], enumNames: ['A'] }), { kind: 'one', choices });
  fits(t, fieldOf({ type: 'string', oneOf: titled }), { kind: 'one', choices });
  fits(t, fieldOf({ type: 'array', items: { anyOf: titled } }), { kind: 'many', choices });
  fits(t, fieldOf({ type: 'array', items: { enum: ['a'] } }), { kind: 'many', choices: [{ value: 'a' }] });
  fits(t, fieldOf({ type: 'boolean' }), { kind: 'one', choices: [{ value: true }, { value: false }] });
});

await t.test('an untouched form answers with its defaults, and leaves the rest out', async (t) => {
  const { fields } = formOf({
    no: { type: 'boolean', default: false },
    zero: { type: 'integer', default: 0 },
    when: { type: 'string', format: 'date-time', default: '2026-07-01T10:00:00+02:00' },
    some: { type: 'array', items: { enum: ['a', 'b'] }, default: ['b', 'gone'] },
    ['__proto__']: { type: 'string', default: 'own' },
    empty: { type: 'string', minLength: 3 },
  });
  t.equal(
    JSON.stringify(contentOf(fields, fields.map(firstEntry))),
    '{"no":false,"zero":0,"when":"2026-07-01T08:00:00.000Z","some":["b"],"__proto__":"own"}',
  );
});

await t.test('a default that the user has cleared does not come back', async (t) => {
  const cleared = (it: object, entry: Entry) => contentOf(formOf({ it }).fields, [entry]);
  t.strictSame(cleared({ type: 'string', default: 'a' }, ''), { it: '' });
  t.strictSame(cleared({ type: 'array', items: { enum: ['a'] }, default: ['a'] }, []), { it: [] });
  t.equal(cleared({ type: 'number', default: 1 }, ''), undefined);
  t.strictSame(cleared({ type: 'number', default: null }, ''), {});
});

await t.test('checks', async (t) => {
  const many = { type: 'array', items: { enum: ['a', 'b', 'c'] }, minItems: 1, maxItems: 2 };
  const cases: [object, Entry, unknown, ...Entry[]][] = [
    [{ type: 'string' }, ' a ', ' a ', '', '  '],
    [{ type: 'string', minLength: 2, maxLength: 2 }, '🐉🐉', '🐉🐉', '🐉', 'abc'],
    [{ type: 'integer', minimum: 0, maximum: 9 }, ' 0', 0, '-1', '10', '1.5', '0x1'],
    [{ type: 'integer' }, '-3', -3, '9007199254740993'],
    [{ type: 'number' }, '.5', 0.5, '1,000', '1e999', 'Infinity'],
    [{ format: 'email' }, 'a@b.example ', 'a@b.example', 'a', 'a b@c.example'],
    [{ format: 'uri' }, 'urn:a', 'urn:a', 'example.com', 'https://a b'],
    [{ format: 'date' }, '2024-02-29', '2024-02-29', '2023-02-29', '2023-13-01', '1/2/2023'],
    [{ format: 'date-time' }, '2024-01-01T00:00Z', '2024-01-01T00:00:00.000Z', '2024-01-01T25:00', '5'],
    [{ enum: ['a', 'b'] }, [1], 'b', []],
    [many, [2, 0], ['a', 'c'], [], [0, 1, 2]],
  ];
  for (const [schema, good, value, ...bad] of cases) {
    t.strictSame(checkEntry(fieldOf(schema), good), { value });
    for (const entry of bad)
      t.ok(checkEntry(fieldOf(schema), entry).problem, JSON.stringify([schema, entry]));
  }
});

await t.test('what passes the checks passes the schema', async (t) => {
  const bound = fc.integer({ min: 0, max: 4 });
  const typed = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 5 }),
    bound.map(String),
    fc.double().map(String),
  );
  const scene = fc.tuple(fc.constantFrom('string', 'integer', 'number'), bound, bound, fc.boolean(), typed);
  const ajv = new Ajv({ strict: false });
  let passed = 0;
  const property = fc.property(scene, ([type, min, max, isRequired, entry]) => {
    const properties = { it: { type, minimum: min, minLength: min, maximum: max, maxLength: max } };
    const required = isRequired ? ['it'] : [];
    const content = contentOf(formOf(properties, required).fields, [entry]);
    if (content) passed++;
    return !content || ajv.validate({ type: 'object', properties, required }, content);
  });
  fc.assert(property, { seed: 16, numRuns: 200 });
  t.ok(passed > 20);
});

await t.test('only a web page is a link, and its true host is known', async (t) => {
  const link = (url: unknown): any => readQuestion({ mode: 'url', url });
  t.equal(link('https://bank.example@other.example/a').url.host, 'other.example');
  t.match(link('https://b\u0430nk.example/\u202e').url.href, /^https:\/\/xn--[ -~]+$/);
  for (const url of ['javascript:alert(1)', 'file:///a', 'data:text/html,a', '/api/a', '', 5])
    t.equal(link(url).kind, 'unanswerable');
});

await t.test('a field that forms lack is left out, unless it is needed', async (t) => {
  fits(t, formOf({ it: { type: 'object' } }), { kind: 'form', fields: [] });
  t.equal(formOf({ it: { type: 'object' } }, ['it']).kind, 'unanswerable');
  const keys = ['type', 'enum', 'oneOf', 'items', 'default', 'format', 'title', 'minimum'];
  const value = fc.oneof(fc.jsonValue(), fc.constantFrom('array', 'boolean', 'date-time'));
  const property = fc.property(fc.dictionary(fc.constantFrom(...keys), value), (it) => {
    const { fields } = formOf({ it });
    contentOf(fields, fields.map(firstEntry));
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 16, numRuns: 500 }));
});

await t.test('a question closes when its call is stopped, or the hub withdraws it', async (t) => {
  for (const ending of [0, 1]) {
    const ends = [new AbortController(), new AbortController()] as const;
    let shown: OpenQuestion | undefined;
    const onInput = askWith((open) => (shown = open), 'demo', ends[0].signal);
    const answer = onInput({ method: 'elicitation/create', params: {} }, ends[1].signal);
    t.equal(shown!.closed.aborted, false);
    ends[ending]!.abort();
    t.equal(shown!.closed.aborted, true);
    t.equal((await answer).action, 'cancel');
  }
});
