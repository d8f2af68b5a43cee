// Questions, log lines and tasks, from each kind of source through each door.
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import t from 'tap';
import { startBridge } from '../../../cli/mcp/bridge-client.js';
import { fits } from '../../../support/fits.js';
import { BIN } from '../../../support/hub.js';
import {
  CLIENT_INFO,
  INITIALIZE,
  OFFICIAL_CLIENTS,
  officialClient,
  openSession,
} from '../../../support/mcp.js';
import { moduleSource, writeFiles } from '../../../support/modules.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { sendJson } from '../../../support/servers/local-server.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { MockProgram, nodeEntry } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const fixture = (name: string) =>
  nodeEntry(fileURLToPath(new URL(`../../../conformance/${name}.js`, import.meta.url)));
const FORM = { message: 'Name?', requestedSchema: { type: 'object', properties: {} } };
const ACCEPT = { action: 'accept', content: { name: 'Ada' } };
const ASKING = { canAsk: ['elicitation'] };
const BIG = '12345678901234567891';

const web = await new MockHttp(t, { modern: true }).up();
const { hub, member } = await hubWithServers(t, {
  old: fixture('fixture-server'),
  new: fixture('asking-server'),
  shared: new MockProgram(t, { tools: [{ name: 'print' }, { name: 'hang' }, { name: 'info' }] }).entry(),
  web: { url: web.url, headers: { 'X-Key': 'sesame-sesame' } },
});
const asks = `(_, { ask, log }) => (log('asking'), ask(${JSON.stringify(FORM)}))`;
writeFiles(`${hub.home}/tools`, { 'own.js': moduleSource('own', asks) });
await eventually(async () => (await member.toolNames()).includes('own'));
const TOOLS = ['own', 'old__test_elicitation', 'new__test_input_required_result_multi_round'];
const PROMPT = 'new__test_input_required_result_prompt';

await t.test('over the WebSocket', async (t) => {
  await member.takeAll();
  member.answerWith(() => ACCEPT);
  for (const name of TOOLS)
    t.match(JSON.stringify(await member.call(name, { message: 'Name?' }, ASKING)), /Ada/, name);
  t.match((await member.request('get_prompt', { name: PROMPT, executionId: 'p', ...ASKING })).text, /Ada/);
  member.answerWith(undefined);

  fits(t, (await member.call('own')).result, { action: 'cancel', reason: /cannot be asked/ });
  for (const name of TOOLS.slice(1))
    t.match((await member.call(name, { message: 'Name?' })).error.message, /cannot be asked/, name);
  for (const name of ['own', 'old__test_tool_with_logging'])
    await member.call(name, {}, { logLevel: 'info' });
  const lines = (await member.takeAll()).map(({ type, data }) => data.data ?? type);
  t.same(lines, ['asking', 'Started.', 'Working.', 'Done.']);
});

const options = { capabilities: { elicitation: {} } };
async function throughBridge(scope: any, kind: string) {
  const versionNegotiation = kind.includes('2026') ? { mode: { pin: '2026-07-28' } } : undefined;
  const client = new Client(CLIENT_INFO, { ...options, versionNegotiation });
  scope.teardown(() => client.close());
  await client.connect(new StdioClientTransport(nodeEntry(BIN, 'stdio', '--home', hub.home)));
  return client;
}

for (const kind of [...OFFICIAL_CLIENTS.slice(1), 'the bridge', 'the bridge in 2026-07-28']) {
  await t.test(`through ${kind}`, async (t) => {
    const client = await (kind.includes('bridge')
      ? throughBridge(t, kind)
      : officialClient(t, hub, kind, options));
    client.setRequestHandler('elicitation/create', () => ACCEPT);
    for (const name of TOOLS)
      t.match(JSON.stringify(await client.callTool({ name, arguments: { message: 'Name?' } })), /Ada/, name);
    t.match(JSON.stringify(await client.getPrompt({ name: PROMPT })), /Ada/);
  });
}

await t.test('an answer that a module cannot hold exactly counts as none', async (t) => {
  const asked = await hub.member([]);
  asked.send('execute_tool', { executionId: 'big', name: 'own', ...ASKING });
  const { inputId } = (await asked.next('input_request')).data;
  const result = `{"action":"accept","content":{"id":${BIG}}}`;
  asked.socket.send(
    `{"type":"input_response","data":{"executionId":"big","inputId":"${inputId}","result":${result}}}`,
  );
  fits(t, (await asked.next('tool_execution_completed')).data.result, {
    action: 'cancel',
    reason: /as text/,
  });
});

await t.test('a bridge whose client has gone does not wait for an answer', async (t) => {
  const bridge = await startBridge(t, hub.home, { era: 'stateless' });
  bridge.send({ id: 1, method: 'initialize', params: { ...INITIALIZE, ...options } });
  bridge.send({ id: 2, method: 'tools/call', params: { name: 'own' } });
  bridge.process.stdin!.end();
  await eventually(() => bridge.process.exitCode !== null);
  await t.resolves(eventually(async () => (await member.request('get_status')).data.callsInFlight === 0));
});

await t.test(
  'over stdio, what does not name its call reaches nobody while two callers may be meant',
  async (t) => {
    const other = await hub.member([]);
    const messages = [
      { id: 'q', method: 'elicitation/create', params: FORM },
      { method: 'notifications/message', params: { level: 'info', data: 'Whose?' } },
    ];
    const lines = messages.map((message) => JSON.stringify({ jsonrpc: '2.0', ...message }));
    const wishes = { ...ASKING, logLevel: 'debug' };
    const heard = async () => {
      await member.call('shared__print', { lines }, wishes);
      const all = [...(await member.takeAll()), ...(await other.takeAll())];
      return all.map(({ type }) => type).filter((type) => /request|log/.test(type));
    };
    t.same(await heard(), ['input_request', 'tool_execution_log']);
    other.send('execute_tool', { executionId: 'other', name: 'shared__hang', ...wishes });
    await other.request('get_status');
    t.same(await heard(), []);
    other.send('cancel_execution', { executionId: 'other' });
    await other.next('tool_execution_failed');
    t.same(await heard(), [], 'a cancelled call may still be at work');
    const { received } = JSON.parse(textOf(await member.call('shared__info')));
    fits(
      t,
      received.filter(({ id }: any) => id === 'q'),
      [
        { result: { action: 'cancel' } },
        { error: { message: /whose call/ } },
        { error: { message: /whose call/ } },
      ],
    );
  },
);

await t.test('a task of the 2026 era is followed, with progress, a question and cancel', async (t) => {
  const seen: any[] = [];
  let isAnswered = false;
  web.intercept = ({ headers }, response, { id, method, params } = {}) => {
    const task = { taskId: 'job', pollIntervalMs: 1 };
    const results: Record<string, object> = {
      'tools/call': { ...task, resultType: 'task', status: 'working', statusMessage: 'Begun' },
      'tasks/get': isAnswered
        ? { ...task, status: 'completed', result: { content: [{ type: 'text', text: 'Done' }] } }
        : {
            ...task,
            status: 'input_required',
            inputRequests: { who: { method: 'elicitation/create', params: FORM } },
          },
      'tasks/update': {},
      'tasks/cancel': {},
    };
    if (!results[method]) return false;
    isAnswered ||= method === 'tasks/update';
    if (method !== 'tasks/get') seen.push({ method, params, name: headers['mcp-name'] });
    sendJson(response, 200, { jsonrpc: '2.0', id, result: results[method] });
    return true;
  };
  member.send('execute_tool', { executionId: 'task', name: 'web__echo', ...ASKING });
  await member.next('input_request');
  t.equal((await member.next('tool_execution_status')).data.message, 'Begun');
  member.send('cancel_execution', { executionId: 'task' });
  await eventually(() => seen.length === 2);
  member.answerWith(() => ACCEPT);
  t.equal(textOf(await member.call('web__echo', {}, ASKING)), 'Done');
  fits(t, seen, [
    { method: 'tools/call' },
    { method: 'tasks/cancel', name: 'job' },
    { method: 'tools/call' },
    { method: 'tasks/update', params: { taskId: 'job', inputResponses: { who: ACCEPT } } },
  ]);
});

await t.test(
  'large integers keep their digits in prompts, resources, masked errors and batches',
  async (t) => {
    web.intercept = (_request, response, { id, method } = {}) => {
      const item = `{"type":"text","text":"sesame-sesame","_meta":{"n":${BIG}}}`;
      const results: Record<string, string> = {
        'tools/call': `{"isError":true,"content":[${item}]}`,
        'prompts/get': `{"messages":[{"role":"user","content":${item}}]}`,
        'resources/read': `{"contents":[${item}]}`,
      };
      const batch = `[{"jsonrpc":"2.0","id":${id},"result":${results[method]}}]`;
      return results[method] && response.writeHead(200, { 'content-type': 'application/json' }).end(batch);
    };
    const client = await openSession(t, hub);
    const failed = (await client.call('web__echo')).text;
    t.match(failed, /\[hidden\]/);
    const texts = [
      failed,
      (await client.post({ id: 1, method: 'prompts/get', params: { name: 'web__greet' } })).text,
      (await member.request('get_prompt', { name: 'web__greet' })).text,
      (await member.request('read_resource', { uri: 'any://thing', server: 'web' })).text,
    ];
    for (const text of texts) t.match(text, new RegExp(BIG));
  },
);
