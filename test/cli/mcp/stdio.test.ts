import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import t from 'tap';
import { fits } from '../../support/fits.js';
import { run, startHub, temporaryFolder } from '../../support/hub.js';
import { CLIENT_INFO, INITIALIZE } from '../../support/mcp.js';
import { nodeEntry } from '../../support/servers/programs.js';
import { eventually } from '../../support/wait.js';
import { startBridge } from './bridge-client.js';

const FIXTURE = fileURLToPath(new URL('../../conformance/fixture-server.js', import.meta.url));
const line = (message: object) => JSON.stringify({ jsonrpc: '2.0', ...message });
const GREETING = line({ id: 1, method: 'initialize', params: INITIALIZE });
const answersIn = (stdout: string) =>
  stdout
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text));

for (const mode of ['legacy', { pin: '2026-07-28' }] as const) {
  await t.test(`the printed entry works across a restart, in ${JSON.stringify(mode)}`, async (t) => {
    const home = temporaryFolder(t);
    const config = { mcpServers: { fixture: { ...nodeEntry(FIXTURE), prefix: '' } } };
    const first = await startHub(t, { home, config });
    const provider = await first.guest([]);
    await provider.provide('slow');
    let changes = 0;
    let updates = 0;
    const listChanged = {
      tools: {
        autoRefresh: false,
        debounceMs: 0,
        onChanged: () => {
          changes++;
        },
      },
    };
    const client = new Client(CLIENT_INFO, { versionNegotiation: { mode }, listChanged });
    client.setNotificationHandler('notifications/resources/updated', () => {
      updates++;
    });
    t.teardown(() => client.close());
    const entry = JSON.parse((await first.cli(['client-config'])).stdout).mcpServers['mcp-hub'];
    await client.connect(new StdioClientTransport({ ...entry, stderr: 'ignore' }));
    fits(t, await client.callTool({ name: 'test_simple_text' }), { content: [{ text: 'Plain text.' }] });
    const uri = 'test://watched-resource';
    await (mode === 'legacy'
      ? client.subscribeResource({ uri })
      : client.listen({ resourceSubscriptions: [uri] }));

    const cancellation = new AbortController();
    const options = { signal: cancellation.signal, onprogress: () => cancellation.abort() };
    const cancelled = t.rejects(client.callTool({ name: 'slow' }, options));
    const { executionId } = (await provider.next('execute_tool')).data;
    provider.send('tool_execution_status', { executionId, status: 'running', message: 'half' });
    await provider.next('cancel_execution');
    await cancelled;

    const cutOff = t.rejects(client.callTool({ name: 'slow' }), /not repeated/);
    await provider.next('execute_tool');
    await first.stop('SIGKILL');
    await cutOff;

    changes = 0;
    await run(['token', '--rotate', '--home', home]);
    await startHub(t, { home });
    await eventually(() => changes > 0);
    fits(t, await client.callTool({ name: 'test_simple_text' }), { content: [{ text: 'Plain text.' }] });
    await eventually(async () => (await client.callTool({ name: 'test_resource_update' }), updates > 0));
  });
}

await t.test('piped lines are all answered, each on one line', async (t) => {
  const hub = await startHub(t, { config: { limits: { maxMessageBytes: 10_000 } } });
  const provider = await hub.guest([]);
  await provider.provide('pretty');
  const call = line({ id: 2, method: 'tools/call', params: { name: 'pretty' } });
  const running = hub.cli(['stdio'], { input: `${GREETING}\r\n\r\nnonsense\r\n${call}` });
  const { executionId } = (await provider.next('execute_tool')).data;
  const answer = { type: 'tool_execution_completed', data: { executionId, result: { a: 1 } } };
  provider.socket.send(JSON.stringify(answer, undefined, 2));
  const { status, stdout } = await running;
  t.equal(status, 0);
  fits(t, answersIn(stdout), [
    { id: undefined, error: { code: -32700 } },
    { id: 1, result: { serverInfo: { name: 'mcp-hub' } } },
    { id: 2, result: { structuredContent: { a: 1 } } },
  ]);

  const large = line({ id: 3, method: 'ping', params: { padding: 'x'.repeat(5_000_000) } });
  const tooLarge = await hub.cli(['stdio'], { input: `${GREETING}\n${large}\n` });
  fits(t, answersIn(tooLarge.stdout)[1], { id: 3, error: { message: /maxMessageBytes/ } });

  const refused = await hub.cli(['stdio'], { input: GREETING, env: { MCP_HUB_TOKEN: 'wrong' } });
  fits(t, answersIn(refused.stdout), [{ id: 1, error: { message: /not this hub's token/ } }]);
});

await t.test('a call whose id is used again can still be cancelled', async (t) => {
  const hub = await startHub(t);
  const provider = await hub.guest([]);
  await provider.provide('slow');
  const client = await startBridge(t, hub.home);
  const started = [];
  for (let count = 0; count < 3; count++) {
    client.send({ id: 'same', method: 'tools/call', params: { name: 'slow' } });
    started.push((await provider.next('execute_tool')).data.executionId);
  }
  provider.send('tool_execution_completed', { executionId: started.pop(), result: 'last' });
  fits(t, await client.answerTo('same'), { result: { content: [{ text: 'last' }] } });

  client.send({ method: 'notifications/cancelled', params: { requestId: 'same' } });
  const cancelled = [await provider.next('cancel_execution'), await provider.next('cancel_execution')];
  t.strictSame(new Set(cancelled.map(({ data }) => data.executionId)), new Set(started));
});

await t.test('without a hub, the client is told to start it', async (t) => {
  const { status, stdout, stderr } = await run(['stdio', '--home', temporaryFolder(t)], { input: GREETING });
  fits(t, answersIn(stdout), [{ id: 1, error: { message: /mcp-hub start/ } }]);
  fits(t, [status, stderr], [1, /mcp-hub start/]);
});
