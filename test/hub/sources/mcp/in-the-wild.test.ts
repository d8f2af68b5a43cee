// What real servers do that the protocol does not foresee, or that is easy to miss in it.
import fc from 'fast-check';
import t from 'tap';
import { allPages } from '../../../../src/hub/sources/mcp/pages.js';
import { fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { sendJson } from '../../../support/servers/local-server.js';
import { MockHttp, type HttpOptions } from '../../../support/servers/mock-http.js';
import { MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const { hub, member, reaches, configure, status } = await hubWithServers(t, {});

async function serve(intercept: MockHttp['intercept'], options: HttpOptions = {}) {
  const server = await new MockHttp(t, options).up();
  server.intercept = intercept;
  await configure({ web: { url: server.url } });
  await reaches('web', 'ready');
  return server;
}

async function mcp(method: string, params: object = {}) {
  const version = '2026-07-28';
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': version,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const { name, uri } = params as any;
  const response = await fetch(`${hub.httpUrl}/mcp`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${hub.token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': version,
      'mcp-method': method,
      ...((name ?? uri) && { 'mcp-name': name ?? uri }),
    },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { ...params, _meta } }),
  });
  return response.text();
}

const eventsOf = (lines: string[]) => lines.map((line) => `data: ${line}\n\n`).join('');
const STREAM = { 'content-type': 'text/event-stream' };

await t.test('an empty cursor is followed in every list', async (t) => {
  const lists: Record<string, [string, string]> = {
    'tools/list': ['tools', 'name'],
    'prompts/list': ['prompts', 'name'],
    'resources/list': ['resources', 'uri'],
    'resources/templates/list': ['resourceTemplates', 'uriTemplate'],
  };
  await serve((_request, response, { id, method, params } = {}) => {
    if (!lists[method]) return false;
    const [member, key] = lists[method];
    const page = params?.cursor === '' ? { [member]: [{ [key]: 'second' }] } : { nextCursor: '' };
    sendJson(response, 200, { jsonrpc: '2.0', id, result: { [member]: [{ [key]: 'first' }], ...page } });
    return true;
  });
  for (const method in lists) t.match(await mcp(method), /first".*second"/, method);
});

await t.test('a server that ends with an empty cursor gives each item once', async (t) => {
  const pagesOf = (pages: string[], afterEnd: string) => async (cursor: unknown) => {
    if (cursor === '' && afterEnd === 'refuses') throw { code: -32602 };
    if (cursor === '' && afterEnd === 'is empty') return { nextCursor: '' };
    const at = cursor === '' && afterEnd === 'repeats' ? pages.length - 1 : Number(cursor ?? 0);
    const items = [{ name: pages[at], listedAt: Math.random() }];
    return { items, nextCursor: at + 1 < pages.length ? String(at + 1) : '' };
  };
  for (const afterEnd of ['refuses', 'is empty', 'repeats', 'starts again']) {
    for (const pages of [['a'], ['a', 'b', 'c']]) {
      const expected = pages.map((name) => ({ name }));
      fits(t, await allPages('items', pagesOf(pages, afterEnd)), { items: expected }, afterEnd);
    }
  }
});

await t.test("the caller reads the cause in an error's data", async (t) => {
  const server = await new MockHttp(t).up();
  await configure({ web: { url: server.url }, own: new MockProgram(t).entry({ env: { KEY: 'sesame' } }) });
  for (const name of ['web', 'own']) {
    const failure = async (data: unknown) =>
      (await member.call(`${name}__rpc_error`, { message: 'Failed', data })).error.message;
    t.match(await failure('the disk is full'), /Failed \(the disk is full\)$/);
    t.match(await failure({ path: 'unknown' }), /Failed \(\{"path":"unknown"\}\)$/);
    t.match(await failure(null), /Failed$/);
    t.match(
      await mcp('prompts/get', { name: `${name}__greet`, arguments: { a: 'cause' } }),
      /missing.*cause/,
    );
  }
  const { error } = await member.call('own__rpc_error', { message: 'Bad key', data: { key: 'sesame' } });
  t.match(error.message, /"key":"\[hidden\]"/);
});

await t.test('an HTTP answer under another id ends its own call at once, and no other', async (t) => {
  const server = await serve((_request, response, message) => {
    const { status, isStream, answer } = message?.params?.arguments ?? {};
    if (!answer) return false;
    const body = { jsonrpc: '2.0', ...answer };
    if (isStream) response.writeHead(200, STREAM).write(eventsOf([JSON.stringify(body)]));
    else sendJson(response, status, body);
    return true;
  });
  let hasOtherEnded = false;
  void member.call('web__hang').then(() => (hasOtherEnded = true));
  const other = await eventually(() => server.core.callsOf('hang')[0]);
  const error = { code: -32000, message: 'Over quota', data: 'until noon' };
  for (const id of [null, undefined, 'server-error', 9999, other.id]) {
    for (const form of [{ status: 200 }, { isStream: true }, { status: 400 }, { status: 500 }]) {
      const reply = await member.call('web__echo', { ...form, answer: { id, error } });
      t.match(reply.error.message, /Over quota \(until noon\)/);
    }
  }
  const reply = await member.call('web__echo', { status: 200, answer: { id: other.id, result: {} } });
  t.match(reply.error.message, /another request/);
  t.notOk(hasOtherEnded);
});

await t.test('a cookie goes back for the entry that got it', async (t) => {
  for (const sse of [false, true]) {
    const server = await new MockHttp(t, { sse }).up();
    server.intercept = ({ headers }, response) => {
      const cookies = [
        `node=${String(headers['x-entry'])}; Path=/`,
        'old=1; Max-Age=0',
        'far=1; Domain=far.example',
      ];
      if (!headers.cookie?.includes('node')) response.setHeader('set-cookie', cookies);
    };
    await configure({
      a: { url: server.url, headers: { 'X-Entry': 'a' } },
      b: { url: server.url, headers: { 'X-Entry': 'b', Cookie: 'own=1' } },
    });
    const cookieOf = async (name: string) => {
      await member.call(`${name}__echo`);
      return server.requests[server.bodies.findLastIndex((body) => body.includes('tools/call'))]!.headers
        .cookie;
    };
    t.same([await cookieOf('a'), await cookieOf('b')], ['node=a', 'own=1; node=b']);
  }
});

await t.test('a tool that is not for models is offered by neither door', async (t) => {
  const tool = (name: string, visibility: unknown) => ({ name, _meta: { ui: { visibility } } });
  const tools = [tool('app', ['app']), tool('none', []), tool('both', ['app', 'model']), tool('plain', null)];
  await serve(undefined, { tools });
  t.same((await member.toolNames()).filter((name) => name.startsWith('web')).sort(), [
    'web__both',
    'web__plain',
  ]);
  t.same((await mcp('tools/list')).match(/web__\w+/g)!.sort(), ['web__both', 'web__plain']);
  t.equal((await member.call('web__app')).error.code, 'TOOL_NOT_FOUND');
});

await t.test(
  'a crash on a prompt, a resource or a completion keeps the request out of the log',
  async (t) => {
    const requests = {
      'prompts/get': { name: 'frail__greet', arguments: { who: 'PRIVATE' } },
      'resources/read': { uri: 'mock://mock/PRIVATE' },
      'completion/complete': {
        ref: { type: 'ref/prompt', name: 'frail__greet' },
        argument: { name: 'who', value: 'PRIVATE' },
      },
    };
    const crashesLogged = () => hub.records.filter(({ msg }) => /exited with code 3/.test(msg)).length;
    for (const [index, [method, params]] of Object.entries(requests).entries()) {
      await configure({ frail: new MockProgram(t, { diesOfRequests: true }).entry() });
      await reaches('frail', 'ready');
      t.match(await mcp(method, params), /exited with code 3.*PRIVATE/, 'the caller reads its last output');
      await eventually(() => crashesLogged() > index);
    }
    t.notMatch(hub.stdout + hub.stderr, /PRIVATE/);
  },
);

await t.test('notices that change nothing are followed ever more slowly', async (t) => {
  const listedAt: number[] = [];
  const server = await serve(
    (_request, response, message) => {
      if (message?.method !== 'tools/list') return false;
      listedAt.push(performance.now());
      const notice = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };
      const tools = [{ name: listedAt.length > 5 ? 'new' : 'old' }];
      const answer = { jsonrpc: '2.0', id: message.id, result: { tools } };
      return response
        .writeHead(200, STREAM)
        .end(eventsOf([notice, answer].map((each) => JSON.stringify(each))));
    },
    { noStream: true },
  );
  await eventually(async () => (await member.toolNames()).includes('web__new'));
  // A lower bound, which a slow machine cannot break.
  t.ok(listedAt[5]! - listedAt[4]! > 700, 'the pause has doubled three times');
  server.intercept = undefined;
});

const odd = fc.oneof(
  fc.constantFrom({ toString: 1 }, { valueOf: 1, toString: 1 }, [{ toString: 1 }], '$ID', 0, 1, null, {}),
  fc.jsonValue({ maxDepth: 2 }),
);
const oddFields = (...keys: string[]) =>
  fc.oneof(odd, fc.record(Object.fromEntries(keys.map((key) => [key, odd])), { requiredKeys: [] }));
const methods = ['progress', 'cancelled', 'message', 'resources/updated', 'prompts/list_changed']
  .map((name) => `notifications/${name}`)
  .concat('ping', 'roots/list', 'elicitation/create');
const oddMessage = fc.record(
  {
    jsonrpc: fc.constant('2.0'),
    id: fc.oneof(odd, fc.constant('$ID')),
    method: fc.oneof(odd, fc.constantFrom(...methods)),
    params: oddFields('progressToken', 'progress', 'total', 'message', 'uri', 'requestId', '_meta'),
    result: oddFields('content', 'isError', 'resultType', 'inputRequests', 'requestState', '_meta'),
    error: oddFields('code', 'message', 'data'),
  },
  { requiredKeys: ['jsonrpc'] },
);
/** Half of them without the members that would make any message invalid. */
const oddLines = fc.sample(oddMessage, { seed: 12, numRuns: 600 }).map((message, index) => {
  const drop = [[], ['method', 'params', 'error'], ['method', 'params', 'result'], ['result', 'error']][
    index % 4
  ]!;
  return JSON.stringify(Object.fromEntries(Object.entries(message).filter(([key]) => !drop.includes(key))));
});

for (const modern of [false, true]) {
  await t.test(`a message with values of any type costs at most one call (modern: ${modern})`, async (t) => {
    const tools = [{ name: 'print' }, { name: 'echo' }];
    const server = await new MockHttp(t, { tools, modern }).up();
    server.intercept = (_request, response, message) => {
      const lines = message?.params?.arguments?.lines?.map((line: string) =>
        line.replaceAll('"$ID"', message.id),
      );
      if (!lines) return false;
      const answer = { jsonrpc: '2.0', id: message.id, result: { content: [] } };
      return response.writeHead(200, STREAM).end(eventsOf([...lines, JSON.stringify(answer)]));
    };
    const program = new MockProgram(t, { tools, modern });
    await configure({ web: { url: server.url }, own: program.entry() });
    for (const name of ['own', 'web']) {
      await reaches(name, 'ready');
      const lines = ['{"jsonrpc":"2.0","id":{"toString":1},"result":{}}'];
      t.equal((await member.call(`${name}__print`, { lines })).error, undefined);
      const codes = new Set<string>();
      for (let at = 0; at < oddLines.length; at += 6) {
        const reply = await member.call(`${name}__print`, { lines: oddLines.slice(at, at + 6) });
        codes.add(reply.error?.code ?? 'success');
      }
      t.notOk(codes.has('TIMEOUT') || codes.has('SERVER_ERROR'), [...codes].join());
      t.equal(textOf(await member.call(`${name}__echo`)), '{}');
    }
    t.equal(program.pids.length, 1);
  });
}

await t.test('a start or a list with values of any type costs at most that server', async (t) => {
  const item = oddFields(
    'name',
    'uri',
    'uriTemplate',
    'description',
    'inputSchema',
    'execution',
    'icons',
    '_meta',
  );
  const items = fc.oneof(odd, fc.array(item));
  const answers = fc.record({
    protocolVersion: fc.oneof(
      { weight: 5, arbitrary: fc.constant('2025-06-18') },
      { weight: 1, arbitrary: odd },
    ),
    capabilities: fc.oneof(
      fc.constant({ tools: {}, prompts: {}, resources: {} }),
      oddFields('tools', 'resources'),
    ),
    serverInfo: oddFields('name', 'version'),
    ...Object.fromEntries(['tools', 'prompts', 'resources', 'resourceTemplates'].map((key) => [key, items])),
    nextCursor: odd,
    contents: items,
  });
  const results = fc.sample(answers, { seed: 12, numRuns: 40 });
  const server = await new MockHttp(t).up();
  server.intercept = ({ url }, response, message) => {
    if (message?.id === undefined || message.method === 'server/discover') return false;
    sendJson(response, 200, { jsonrpc: '2.0', id: message.id, result: results[Number(url!.split('?')[1])] });
    return true;
  };
  await configure(Object.fromEntries(results.map((_, n) => [`odd${n}`, { url: `${server.url}?${n}` }])));
  for (const n of results.keys())
    await eventually(async () => (await status(`odd${n}`)).state !== 'starting');
  for (const list of ['tools', 'prompts', 'resources', 'resources/templates'])
    t.match(await mcp(`${list}/list`), /"result":/, list);
  t.equal((await member.request('list_resources')).type, 'resources');
});
