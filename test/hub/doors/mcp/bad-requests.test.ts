import fc from 'fast-check';
import { onEachEngine } from '../../../support/engines.js';
import { fits } from '../../../support/fits.js';
import { openSession, STATELESS_META } from '../../../support/mcp.js';

const METHODS = [
  'initialize',
  'ping',
  'server/discover',
  'tools/list',
  'tools/call',
  'prompts/list',
  'prompts/get',
  'resources/read',
  'resources/subscribe',
  'resources/unsubscribe',
  'completion/complete',
  'notifications/cancelled',
  'constructor',
  '__proto__',
];
const mostly = (...usual: unknown[]) =>
  fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...usual) }, fc.jsonValue({ maxDepth: 2 }));
const params = fc.record(
  {
    name: mostly('echo'),
    uri: mostly('test://nothing'),
    arguments: mostly({}, { text: 'a' }),
    protocolVersion: mostly('2025-06-18'),
    requestId: mostly(1),
    ref: mostly({ type: 'ref/prompt', name: 'nothing' }),
    argument: mostly({ name: 'a', value: 'b' }),
    _meta: mostly(STATELESS_META, { progressToken: 1 }),
  },
  { requiredKeys: [] },
);
const message = fc.record({
  jsonrpc: mostly('2.0'),
  id: mostly(0, 'a', undefined),
  method: mostly(...METHODS),
  params: fc.oneof({ weight: 8, arbitrary: params }, fc.jsonValue()),
});

await onEachEngine(
  {},
  {
    async 'each mistake gets its own error'(t, hub) {
      const client = await openSession(t, hub);
      const call = (params: object) => ({ id: 1, method: 'tools/call', params });
      const stateless = call({ name: 'a', _meta: STATELESS_META });
      const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'a' };
      const deep = JSON.parse('['.repeat(200) + ']'.repeat(200));
      for (const [body, extra, status, code, words] of [
        ['{', {}, 400, -32700, /not JSON/],
        ['[]', {}, 400, -32600, /batch/],
        [{ id: 2 ** 60, method: 'ping' }, {}, 400, -32600, /"id"/],
        [call({ name: 'a', arguments: { deep } }), {}, 400, -32600, /maxDepth/],
        [call({ name: 'a', arguments: [] }), {}, 200, -32602, /as an object/],
        [{ id: 1, method: 'tasks/list' }, {}, 200, -32601, /no method/],
        [{ id: 1, method: 'logging/setLevel' }, {}, 200, -32602, /level/],
        [{ id: 1, method: 'resources/read' }, {}, 200, -32602, /params\.uri/],
        [{ id: 1, method: 'resources/read', params: { uri: 'test://a' } }, {}, 200, -32002, /./],
        ['{}', { 'content-type': 'text/plain' }, 415, -32000, /Content-Type/],
        [call({}), { 'mcp-protocol-version': '1999-01-01' }, 400, -32022, /2025-11-25/],
        [call({}), headers, 400, -32602, /_meta/],
        [stateless, { ...headers, 'mcp-name': 'b' }, 400, -32020, /Mcp-Name/],
        [stateless, { ...headers, 'mcp-name': '=?base64?YQ==?=' }, 200, -32602, /no tool named/],
      ] as const) {
        fits(t, await client.post(body, extra), { status, error: { code, message: words } }, String(words));
      }
    },

    async 'any request gets an orderly answer'(t, hub) {
      await (await hub.guest([])).provide('echo', (args) => args);
      const client = await openSession(t, hub);
      const cut = fc.option(fc.nat(200), { freq: 2, nil: undefined });
      const property = fc.asyncProperty(message, cut, fc.nat(3), async (sent: any, length, dice) => {
        const whole = JSON.stringify(sent);
        const isStateless = sent.params?._meta === STATELESS_META && METHODS.includes(sent.method);
        const headers = {
          'mcp-protocol-version': '2026-07-28',
          'mcp-method': sent.method,
          'mcp-name': 'echo',
        };
        const answer = await client.post(
          dice === 0 ? whole.slice(0, length) : whole,
          isStateless ? headers : {},
        );
        if (answer.status === 202) return answer.text === '' && sent.id === undefined;
        if (answer.status === 200) return answer.id === sent.id && 'result' in answer !== 'error' in answer;
        return answer.status < 500 && typeof answer.error.message === 'string';
      });
      await fc.assert(property, { seed: 5, numRuns: 400 });
      t.equal(await client.ping(), 200);
      t.notMatch(hub.stdout, /An MCP request failed/);
    },
  },
);
