import fc from 'fast-check';
import t from 'tap';
import { encodeFrame, frameReader } from '../../../../src/hub/sources/modules/frames.js';

const frame = fc.tuple(
  fc.nat(255),
  fc.maxSafeNat().map((id) => id % 2 ** 48),
  fc.string({ unit: 'binary' }),
);

await t.test('frames come out whole wherever the stream is cut', async (t) => {
  const property = fc.property(fc.array(frame), fc.integer({ min: 1, max: 64 }), (frames, chunkBytes) => {
    const bytes = Buffer.concat(frames.map((fields) => encodeFrame(...fields)));
    const heard: unknown[] = [];
    const read = frameReader((kind, id, body) => heard.push([kind, id, body.toString()]));
    for (let at = 0; at < bytes.length; at += chunkBytes) read(bytes.subarray(at, at + chunkBytes));
    return JSON.stringify(heard) === JSON.stringify(frames);
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});
