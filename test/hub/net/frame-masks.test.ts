import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { mask, unmask } from '../../../src/hub/net/frame-masks.js';

await t.test('masks as RFC 6455 says, at any length and alignment, and touches nothing around', async (t) => {
  const keys = fc.uint8Array({ minLength: 4, maxLength: 4 }).map((bytes) => Buffer.from(bytes));
  const property = fc.property(fc.uint8Array({ maxLength: 70 }), keys, fc.nat(7), (plain, key, offset) => {
    const around = (bytes: Uint8Array) => Buffer.concat([Buffer.alloc(offset), bytes, Buffer.alloc(5)]);
    const frame = Buffer.alloc(offset + plain.length + 5);
    mask(Buffer.from(plain), key, frame, offset, plain.length);
    assert.deepEqual(frame, around(plain.map((byte, index) => byte ^ key[index % 4]!)));
    unmask(frame.subarray(offset, -5), key);
    assert.deepEqual(frame, around(plain));
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }));
});
