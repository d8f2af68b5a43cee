// Every tool of the reference server that needs neither roots nor sampling, as a chat would call it.
import t, { type Test } from 'tap';
import { openSession, INITIALIZE } from '../../../support/mcp.js';
import { freePort } from '../../../support/ports.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { nodeEntry, realServer, serveProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const PROGRAM = realServer('everything');
const LINK = { url: 'https://sign-in.example/' };
const CALLS: [tool: string, args: object, expected: RegExp][] = [
  ['echo', { message: 'Hello' }, /Hello/],
  ['get-annotated-message', { messageType: 'success' }, /success/],
  ['get-env', {}, /PATH/i],
  ['get-resource-links', { count: 2 }, /resource_link/],
  ['get-resource-reference', {}, /demo:/],
  ['get-structured-content', { location: 'Chicago' }, /temperature/],
  ['get-sum', { a: 2, b: 3 }, /is 5/],
  ['get-tiny-image', {}, /image\/png/],
  ['gzip-file-as-resource', { name: 'a.gz', data: 'data:text/plain,Hello' }, /a\.gz/],
  ['toggle-simulated-logging', {}, /Started/],
  ['toggle-subscriber-updates', {}, /Started/],
  ['trigger-long-running-operation', { duration: 0.1, steps: 2 }, /completed/],
  ['trigger-elicitation-request', {}, /Ada/],
  ['trigger-url-elicitation', LINK, /User completed/],
  ['trigger-url-elicitation', { ...LINK, errorPath: true }, /User completed/],
  ['simulate-research-query', { topic: 'python', ambiguous: true }, /python \(snake\)/],
];

const served = async (kind: string) => (await serveProgram(t, [PROGRAM, kind], await freePort())).origin;
const servers = {
  stdio: nodeEntry(PROGRAM),
  http: { url: `${await served('streamableHttp')}/mcp` },
  sse: { url: `${await served('sse')}/sse`, type: 'sse' },
};
const { hub, member, reaches } = await hubWithServers(t, servers);
member.answerWith(({ params }) => ({
  action: 'accept',
  content: params.url ? undefined : { name: 'Ada', interpretation: 'snake' },
}));

async function callAll(t: Test, server: string) {
  // It adds some tools once it knows its client.
  await eventually(async () => (await member.toolNames()).includes(`${server}__simulate-research-query`));
  for (const [tool, args, expected] of CALLS) {
    const { result, error } = await member.call(`${server}__${tool}`, args, { canAsk: ['elicitation'] });
    t.match(
      JSON.stringify(result ?? { failed: error.message.length }),
      expected,
      `${server} ${tool} ${error?.message ?? ''}`,
    );
  }
  const left = (await member.toolNames()).filter(
    (name) => name.startsWith(server) && !CALLS.some(([tool]) => name.endsWith(`__${tool}`)),
  );
  t.same(left, [`${server}__trigger-sampling-request`]);
}

await t.test('each tool works over each transport', async (t) => {
  await Promise.all(Object.keys(servers).map((server) => callAll(t, server)));
  t.ok(
    member.inbox.some(({ data }) => /Analyzing|Generating/.test(data.message)),
    "a task's status is progress",
  );
});

await t.test('sampling reaches a caller that offers it', async (t) => {
  member.answerWith(() => ({ role: 'assistant', model: 'any', content: { type: 'text', text: 'Sampled' } }));
  const reply = await member.call(
    'http__trigger-sampling-request',
    { prompt: 'Hi' },
    { canAsk: ['sampling'] },
  );
  t.match(textOf(reply), /Sampled/);
});

await t.test('its instructions and prompts reach members and MCP clients', async (t) => {
  t.match((await reaches('stdio', 'ready')).instructions, /Everything/);
  const { result } = await (
    await openSession(t, hub)
  ).post({ id: 1, method: 'initialize', params: INITIALIZE });
  t.match(result.instructions, /^# Server "stdio"\n[^]*# Server "sse"\n/);
  t.match((await member.request('list_prompts')).text, /stdio__args-prompt/);
  t.match(
    (await member.request('get_prompt', { name: 'stdio__args-prompt', args: { city: 'Oslo' } })).text,
    /Oslo/,
  );
});
