import assert from 'node:assert/strict';
import { Socket } from 'node:net';
import fc from 'fast-check';
import t from 'tap';
import { ResponseReader, type HttpResponse } from '../../../src/cli/mcp/http-response.js';

const FRAMINGS: Record<string, (parts: string[]) => string> = {
  length: (parts) => `Content-Length: ${parts.join('').length}\r\n\r\n${parts.join('')}`,
  chunks: (parts) =>
    `Transfer-Encoding: chunked\r\n\r\n${parts.map((part) => `${part.length.toString(16)};x=y\r\n${part}\r\n`).join('')}0\r\nA: b\r\n\r\n`,
  close: (parts) => `Connection: close\r\n\r\n${parts.join('')}`,
};

/** Reads `text` in pieces of these sizes, and then loses the connection. */
async function read(text: string, sizes: number[]) {
  let response: HttpResponse | undefined;
  let isReusable: boolean | undefined;
  const reader = new ResponseReader(new Socket(), {
    began: (begun) => (response = begun),
    ended: (verdict) => (isReusable = verdict),
  });
  for (let at = 0, index = 0; at < text.length; index++)
    reader.push(Buffer.from(text.slice(at, (at += sizes[index % sizes.length]!))));
  if (isReusable === undefined) reader.closed(undefined);
  const { status, body } = response!;
  const bytes = Buffer.isBuffer(body) ? body : Buffer.concat(await body.toArray());
  return { status, body: bytes.toString(), isReusable };
}

await t.test('a response reads the same however it is framed and cut', async (t) => {
  const parts = fc.array(
    fc.string({ unit: fc.constantFrom('\r\n', '0', 'a', '\n'), minLength: 1, maxLength: 30 }),
  );
  const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
  const framing = fc.constantFrom(...Object.keys(FRAMINGS));
  const property = fc.asyncProperty(parts, sizes, framing, async (parts, sizes, framing) => {
    const text = `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n${FRAMINGS[framing]!(parts)}`;
    const isReusable = framing === 'close' ? undefined : true;
    assert.deepEqual(await read(text, sizes), { status: 200, body: parts.join(''), isReusable });
  });
  await t.resolves(fc.assert(property, { seed: 16, numRuns: 300 }));
});

await t.test('a body that is cut short, or what is not HTTP, is an error', async (t) => {
  for (const framing of ['length', 'chunks'])
    await t.rejects(
      read(`HTTP/1.1 200 OK\r\n${FRAMINGS[framing]!(['a whole body'])}`.slice(0, -3), [7]),
      /closed/,
    );
  await t.rejects(read('SSH-2.0\r\n\r\n', [99]), /not HTTP/);
});
