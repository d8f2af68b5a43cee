import type { ServerResponse } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import t from 'tap';
import { containing, fits } from '../../../support/fits.js';
import { hubWithServers } from '../../../support/servers/hub-with-servers.js';
import { MockHttp, type HttpOptions } from '../../../support/servers/mock-http.js';

const RESULT =
  '{"content": [],\n"structuredContent":{"id":12345678901234567891,"__proto__":[1.50,1e400,"é🙂"]}}';

type Answer = (message: string, response: ServerResponse, server: MockHttp) => unknown;

const asEvent = (message: string) => `data: ${message.replaceAll('\n', '\r\ndata:')}\r\n\r\n`;
const asStream = (response: ServerResponse) =>
  response.writeHead(200, { 'content-type': 'text/event-stream' });
const inBody: Answer = (message, response) =>
  response.writeHead(200, { 'content-type': 'application/json' }).end(`\ufeff${message}\n`);
const inStream: Answer = (message, response) => asStream(response).end(`: hello\n\n${asEvent(message)}`);

const ways: Record<string, [HttpOptions, Answer]> = {
  body: [{}, inBody],
  body2026: [{ modern: true }, inBody],
  stream: [{}, inStream],
  stream2026: [{ modern: true }, inStream],
  afterOtherEvents: [
    {},
    (message, response) => {
      const draft = message.replace('"content"', '"draft"');
      const malformed = draft.replace('"2.0"', '"1.0"');
      asStream(response).end(`event: draft\n${asEvent(draft)}${asEvent(malformed)}${asEvent(message)}`);
    },
  ],
  byteByByte: [
    {},
    async (message, response) => {
      asStream(response);
      for (const byte of Buffer.from(asEvent(message))) await nextTurn(response.write(Buffer.of(byte)));
      response.end();
    },
  ],
  sse: [
    { sse: true },
    (message, response, { streams }) => {
      response.writeHead(202).end();
      for (const stream of streams) stream.write(asEvent(message));
    },
  ],
};

/** Each server answers a call with the text in its argument `result`. */
const servers: Record<string, object> = {};
for (const [name, [options, answer]] of Object.entries(ways)) {
  const server = await new MockHttp(t, options).up();
  server.intercept = (_request, response, { id, method, params } = {}) => {
    if (method !== 'tools/call') return false;
    answer(`{"jsonrpc":"2.0","result":${params.arguments.result},"id":${id}}`, response, server);
    return true;
  };
  servers[name] = { url: server.url };
}
const { member } = await hubWithServers(t, servers);

for (const name of Object.keys(ways)) {
  await t.test(`each result arrives as the text that it was sent in: ${name}`, async (t) => {
    const results = ['1', '3', '5'].map((digit) => RESULT.replace('891', `89${digit}`));
    const replies = results.map((result, index) =>
      member.request('execute_tool', {
        executionId: `${name}${index}`,
        name: `${name}__raw`,
        args: { result },
      }),
    );
    for (const [index, reply] of replies.entries())
      fits(t, (await reply).text, containing(`"result":${results[index]}`));
  });
}

await t.test('a result that is nested past the limit fails its call', async (t) => {
  for (const depth of [200, 100_000]) {
    const result = `{"a":${'['.repeat(depth)}${']'.repeat(depth)}}`;
    fits(t, (await member.call('stream__raw', { result })).error, { message: /nested too deeply/ });
  }
});

await t.test('an answer that is not valid MCP is called that', async (t) => {
  const { error } = await member.call('body__raw', { result: '{},"error":null' });
  t.match(error.message, /Its answer was not valid MCP/);
});
