import assert from 'node:assert/strict';
import t from 'tap';
import { portableSchema } from '../../../src/extension/model/portable-schema.js';

const keep = { type: 'boolean', description: 'Keep the file.' };
const $ref = '#/properties/keep';
const description = 'Erase the file.';

function described(erase: object, $defs = {}): string {
  const { properties } = portableSchema({ properties: { keep, erase }, $defs }) as any;
  assert.equal(properties.keep.description, keep.description);
  return properties.erase.description;
}

void t.test("words beside a reference replace its target's", async (t) => {
  t.equal(described({ $ref, description }), description);
  t.equal(described({ allOf: [{ $ref }], description }), description);
  t.equal(described({ allOf: [{ $ref }, { description }] }), description);
  t.equal(described({ anyOf: [{ $ref }, { type: 'null' }], description }), description);
  t.equal(described({ $ref: '#/$defs/flag', description }, { flag: { $ref } }), description);
  t.equal(described({ $ref: '#/$defs/flag' }, { flag: { $ref, description } }), description);
});

void t.test('so does a default', async (t) => {
  const flag = { type: 'boolean', title: 'Flag', default: true };
  t.equal(
    described({ $ref: '#/$defs/flag', description, default: false }, { flag }),
    `${description} Default: false`,
  );
  t.equal(described({ $ref: '#/$defs/flag', description }, { flag }), `${description} Default: true`);
});

void t.test("a bare reference has its target's words, and alternatives keep theirs", async (t) => {
  t.equal(described({ $ref }), keep.description);
  const $defs = {
    all: { const: 'all', description: 'Everything.' },
    old: { const: 'old', description: 'Last year.' },
  };
  const anyOf = [{ $ref: '#/$defs/all' }, { $ref: '#/$defs/old' }];
  t.equal(described({ anyOf, description }, $defs), `${description} Everything. Last year.`);
});
