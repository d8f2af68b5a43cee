import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { limitMessages } from '../../../../src/hub/sources/mcp/http/web.js';
import { messageReader } from '../../../../src/hub/sources/mcp/stdio/framing.js';
import { DEFAULT_LIMITS } from '../../../../src/protocol/limits.js';

const LIMIT = 400;
const chunkSizes = fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 1 });

function* inChunks(bytes: Buffer, sizes: number[]) {
  for (let at = 0, index = 0; at < bytes.length; index++)
    yield bytes.subarray(at, (at += sizes[index % sizes.length]!));
}

function read(bytes: Buffer, sizes: number[]) {
  const seen: unknown[] = [];
  const reader = messageReader(
    { ...DEFAULT_LIMITS, maxMessageBytes: LIMIT },
    {
      message: ({ id, result }) => seen.push([id, result?.text()]),
      oversize: (id) => seen.push([id, 'oversize']),
      noise() {},
    },
  );
  for (const chunk of inChunks(bytes, sizes)) reader.push(chunk);
  return seen;
}

const answer = fc
  .record({
    id: fc.nat(),
    value: fc.jsonValue({ stringUnit: 'binary' }),
    padding: fc.nat(300),
    order: fc.shuffledSubarray(['jsonrpc', 'id', 'result'], { minLength: 3 }),
    space: fc.constantFrom('', ' '),
    ending: fc.constantFrom('', '\r'),
  })
  .map(({ id, value, padding, order, space, ending }) => {
    // The ids within the result must not be taken for the message's own.
    const result = JSON.stringify({ id: 1, value, pad: 'é'.repeat(padding), last: { a: 0, id: 2 } });
    const members: Record<string, unknown> = { jsonrpc: '"2.0"', id, result };
    const line = Buffer.from(
      `{${order.map((key) => `"${key}":${space}${String(members[key])}`).join(`,${space}`)}}${ending}`,
    );
    return { line, expected: [[id, line.length > LIMIT ? 'oversize' : result]] };
  });

const noise = fc
  .oneof(
    fc
      .uint8Array({ maxLength: 900, size: 'max' })
      .map((bytes) => Buffer.from(bytes.filter((byte) => byte !== 0x0a))),
    fc.json().map((json) => Buffer.from(json)),
    fc.tuple(answer, fc.integer({ min: 0, max: 40 })).map(([{ line }, length]) => line.subarray(0, length)),
  )
  .map((line) => ({ line, expected: [] }));

await t.test(
  'every answer arrives once and whole, however the output is cut and whatever lies between',
  async (t) => {
    const property = fc.property(fc.array(fc.oneof(answer, noise)), chunkSizes, (lines, sizes) => {
      const bytes = Buffer.concat(lines.flatMap(({ line }) => [line, Buffer.from('\n')]));
      assert.deepEqual(
        read(bytes, sizes),
        lines.flatMap(({ expected }) => expected),
      );
    });
    t.doesNotThrow(() => fc.assert(property, { seed: 11, numRuns: 500 }));
  },
);

await t.test('an event stream is limited by the event, not as a whole', async (t) => {
  const passes = async (text: string, sizes: number[]) => {
    const body = new ReadableStream({
      start(controller) {
        for (const chunk of inChunks(Buffer.from(text), sizes)) controller.enqueue(chunk);
        controller.close();
      },
    });
    const response = new Response(body, { headers: { 'content-type': 'text/event-stream' } });
    return (
      (await limitMessages(response, 1000, () => {})
        .text()
        .catch(() => '')) === text
    );
  };
  const property = fc.asyncProperty(fc.constantFrom('\n', '\r\n'), chunkSizes, async (end, sizes) => {
    const small = `data: ${'x'.repeat(900)}${end}${end}`.repeat(3);
    assert.ok(await passes(small, sizes));
    assert.ok(!(await passes(`${small}${`data: x${end}`.repeat(150)}${end}`, sizes)));
  });
  await t.resolves(fc.assert(property, { seed: 5, numRuns: 30 }));
});
