import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../../support/fits.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MockHttp } from '../../../support/servers/mock-http.js';
import { MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const inputSchema = { type: 'object' };
const flawed = [
  null,
  { inputSchema },
  { name: 'list', inputSchema: [] },
  { name: 'text', inputSchema: { type: 'string' } },
  { name: 'good', inputSchema, description: 7, annotations: 'none' },
  { name: 'good', inputSchema },
  { name: 'bare' },
  { name: 'uncompilable', inputSchema: { type: 'object', properties: { a: { $ref: '#/nowhere' } } } },
];
const { hub, member, status, reaches, configure } = await hubWithServers(t, {});
const toolsOf = async (server: string) =>
  (await member.request('list_tools')).data.tools
    .filter(({ source }: any) => source === `server:${server}`)
    .map(({ name }: any) => name);

await t.test('a flawed tool hides no other, in either era', async (t) => {
  await configure({
    old: new MockProgram(t, { tools: flawed }).entry(),
    new: { url: (await new MockHttp(t, { tools: flawed, modern: true }).up()).url },
  });
  for (const name of ['old', 'new']) {
    const { warnings } = await reaches(name, 'ready');
    t.same(await toolsOf(name), [`${name}__good`, `${name}__bare`, `${name}__uncompilable`]);
    fits(t, warnings, [
      /without a name/,
      /"list" is left out/,
      /"text" is left out/,
      /"good" is listed twice/,
    ]);
    t.equal(textOf(await member.call(`${name}__uncompilable`, { a: 1 })), '{"a":1}');
  }
});

await t.test('long and odd names become distinct safe ones, which reach the right tool', async (t) => {
  const names = [`${'t'.repeat(49)}a`, `${'t'.repeat(49)}b`, 'read.file', 'read file', 'read_file', 'поиск'];
  const server = await new MockHttp(t, { tools: names.map((name) => ({ name, inputSchema })) }).up();
  const serverName = `1 ${'s'.repeat(28)}`;
  await configure({ [serverName]: { url: server.url } });
  await reaches(serverName, 'ready');
  const safe: string[] = await toolsOf(serverName);
  for (const name of safe) t.match(name, /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/);

  await configure({});
  await configure({ [serverName]: { url: server.url } });
  for (const name of safe) await member.call(name);
  const called = server.core.received.filter(({ method }) => method === 'tools/call');
  t.same(
    called.map(({ params }) => params.name),
    names,
    'also while the server is still starting',
  );
});

await t.test('a list that never ends is an error, not a hang', async (t) => {
  const server = await new MockHttp(t).up();
  let page = 0;
  server.intercept = (_request, response, message) => {
    if (message?.method !== 'tools/list') return false;
    const result = { tools: [{ name: `tool${page}` }], nextCursor: String(++page % 2) };
    return response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id: message.id, result }));
  };
  await configure({ endless: { url: server.url } });
  t.match((await reaches('endless', 'retrying')).cause, /pagination did not terminate/);
});

await t.test('a tool module wins a name from a server, which is reported', async (t) => {
  await configure({ plain: new MockProgram(t).entry({ prefix: '' }) });
  await reaches('plain', 'ready');
  mkdirSync(join(hub.home, 'tools'), { recursive: true });
  writeFileSync(
    join(hub.home, 'tools', 'echo.mjs'),
    "export default { name: 'echo', schema: {}, execute: () => 'module' }",
  );
  await eventually(async () => (await member.call('echo')).result === 'module');
  fits(t, (await status('plain')).warnings, [/"echo" is hidden .* module/]);
  await hub.logged(/is hidden by one of the same name from module/);
});

await t.test('notices about prompts that change nothing are followed ever more slowly too', async (t) => {
  const server = await new MockHttp(t).up();
  const listedAt: number[] = [];
  server.intercept = (_request, response, message) => {
    if (message?.method !== 'prompts/list') return false;
    listedAt.push(performance.now());
    const events = [{ method: 'notifications/prompts/list_changed' }, { id: message.id, result: {} }].map(
      (each) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...each })}\n\n`,
    );
    return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events.join(''));
  };
  await configure({ chatty: { url: server.url, start: 'on-demand' } });
  await eventually(() => listedAt.length > 5);
  // A lower bound, which a slow machine cannot break.
  t.ok(listedAt[5]! - listedAt[4]! > 700, 'the pause has doubled three times');
});
