// What the benchmark's calls carry, and the check that it comes back whole.
import { isDeepStrictEqual } from 'node:util';

export const KiB = 1024;

export const ECHO_SCHEMA = {
  type: 'object',
  properties: {
    serial: { type: 'integer', minimum: 0 },
    body: { type: ['string', 'array', 'object'] },
  },
  required: ['serial', 'body'],
  additionalProperties: false,
};

function repeated(sentence: string, bytes: number) {
  const length = Math.round((bytes * sentence.length) / Buffer.byteLength(sentence));
  return sentence.repeat(Math.ceil(length / sentence.length)).slice(0, length);
}

export const prose = (bytes: number) => repeated('The innkeeper slides a map across the table. ', bytes);
export const cjk = (bytes: number) => repeated('旅館老闆把地圖推過桌面。宿の主人が地図を差し出す。', bytes);
export const code = (bytes: number) =>
  repeated('if (path === "C:\\\\maps") {\n\treturn "found";\n}\n', bytes);

export function nested(levels: number, id = 0): object {
  const node = { id, name: `room ${levels}`, lit: levels % 2 === 0, size: [1.5, levels] };
  return levels > 1 ? { ...node, inner: nested(levels - 1, id) } : node;
}

/** Records that are each twenty levels deep. */
export function records(bytes: number) {
  const length = Math.round(bytes / JSON.stringify(nested(20)).length);
  return Array.from({ length }, (_, id) => nested(20, id));
}

/** A tool of the size that real servers list. */
export function sampleTool(index: number) {
  const properties = {
    query: { type: 'string', description: `What to look for in archive ${index}` },
    limit: { type: 'integer', minimum: 1, maximum: 100, description: 'The most entries to return' },
    order: { type: 'string', enum: ['newest', 'oldest'] },
  };
  return {
    name: `sample_${index}`,
    description: `Searches archive ${index} and returns the entries that match, with their dates.`,
    schema: { type: 'object', properties, required: ['query'] },
  };
}

export const countSamples = (tools: { name: string }[]) =>
  tools.filter(({ name }) => name.includes('sample_')).length;

export function expectReply(isRight: boolean, reply: unknown) {
  if (!isRight) throw new Error(`Wrong reply: ${JSON.stringify(reply)?.slice(0, 300)}`);
}

/** Calls that each carry `body` and a new serial number. `send` resolves to what came back. */
export function echoCalls(body: unknown, send: (argsJson: string, lane: number) => Promise<any>) {
  const bodyJson = JSON.stringify(body);
  let nextSerial = 0;
  return async (lane: number) => {
    const serial = nextSerial++;
    const echo = await send(`{"serial":${serial},"body":${bodyJson}}`, lane);
    expectReply(echo?.serial === serial && (echo.body === body || isDeepStrictEqual(echo.body, body)), echo);
  };
}

/** The echo server returns text as text, and anything else as structured content. */
export function echoIn(result: any) {
  if (result?.isError || !result?.content) return result;
  return result.structuredContent ?? { serial: Number(result.content[0].text), body: result.content[1].text };
}
