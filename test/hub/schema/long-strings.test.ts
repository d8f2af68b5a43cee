import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { RawJson, STAND_IN_LENGTH } from '../../../src/base/json/raw-json.js';
import { readJson } from '../../../src/base/json/read.js';
import { createValidator } from '../../../src/hub/schema/validator.js';

const received = (text: string): RawJson =>
  (readJson(Buffer.from(`{"args":${text}}`), { keys: ['args'] }) as any).value.args;

const STAND_IN = 'x'.repeat(STAND_IN_LENGTH);
/** The last takes enough bytes to be long, and has as few characters as that allows. */
const STRINGS = [
  '',
  STAND_IN,
  'a'.repeat(5000),
  'b'.repeat(5000),
  '骰'.repeat(1400),
  '\0'.repeat(STAND_IN_LENGTH + 1),
];
const string = fc.constantFrom(...STRINGS);

await t.test('an outline differs only in its long strings, and keeps long keys', async (t) => {
  const key = STRINGS[2]!;
  const args = received(JSON.stringify({ [key]: ['é', STRINGS[4], 1], last: STRINGS[5] }));
  t.strictSame(args.parseOutline(), { [key]: ['é', STAND_IN, 1], last: STAND_IN });
  t.strictSame(args.parse(), { [key]: ['é', STRINGS[4], 1], last: STRINGS[5] });
});

await t.test('arguments with long strings get the verdict of their whole text', async (t) => {
  const length = fc.constantFrom(0, STAND_IN_LENGTH, STAND_IN_LENGTH + 1, 1400, 5000);
  const ofString = fc.oneof(
    fc.record({ type: fc.constantFrom('string', 'number') }),
    fc.record({ const: string }),
    fc.record({ enum: fc.uniqueArray(string, { minLength: 1, maxLength: 2 }) }),
    fc.record({ minLength: length }),
    fc.record({ maxLength: length }),
    fc.record({ pattern: fc.constantFrom('^x', '^a') }),
  );
  const ofList = fc.oneof(
    fc.record({ items: fc.oneof(ofString, fc.record({ not: ofString })) }),
    fc.record({ contains: ofString }),
    fc.record({ const: fc.array(string, { maxLength: 1 }) }),
    fc.constant({ uniqueItems: true }),
  );
  const outcomes = new Set();
  const property = fc.property(
    ofList,
    fc.boolean(),
    fc.array(string, { maxLength: 2 }),
    (rule, isFar, list) => {
      const properties = { list: isFar ? { $ref: '#/default' } : rule };
      const validate = createValidator(RawJson.of({ properties, default: rule }), 'inline');
      const text = JSON.stringify({ list });
      const verdict = validate(new RawJson(text));
      assert.deepEqual(validate(received(text)), verdict);
      outcomes.add(verdict?.fault);
    },
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 1500 }));
  t.strictSame(outcomes, new Set([undefined, 'arguments']));
});
