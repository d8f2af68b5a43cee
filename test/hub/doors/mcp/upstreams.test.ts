import { fileURLToPath } from 'node:url';
import t from 'tap';
import { fits } from '../../../support/fits.js';
import { BIN, ENGINES, temporaryFolder } from '../../../support/hub.js';
import { messagesIn, OFFICIAL_CLIENTS, officialClient, openSession } from '../../../support/mcp.js';
import { freePort } from '../../../support/ports.js';
import { hubWithServers } from '../../../support/servers/hub-with-servers.js';
import { nodeEntry, realServer } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const FIXTURE = fileURLToPath(new URL('../../../conformance/fixture-server.js', import.meta.url));
const WATCHED = 'test://watched-resource';

for (const engine of ENGINES) {
  await t.test(`a server behind two hubs, on ${engine}`, async (t) => {
    const far = await hubWithServers(t, { fixture: { ...nodeEntry(FIXTURE), prefix: '' } }, {}, { engine });
    await far.reaches('fixture', 'ready');
    const entry = { url: `${far.hub.httpUrl}/mcp`, headers: { Authorization: `Bearer ${far.hub.token}` } };
    const { hub, reaches } = await hubWithServers(t, { far: entry }, {}, { engine });
    await reaches('far', 'ready');

    for (const kind of OFFICIAL_CLIENTS) {
      await t.test(kind, async (t) => {
        const client = await officialClient(t, hub, kind);
        t.ok((await client.listTools()).tools.some(({ name }: any) => name === 'far__test_image_content'));
        fits(t, await client.callTool({ name: 'far__test_image_content' }), { content: [{ type: 'image' }] });
        fits(t, await client.callTool({ name: 'far__test_error_handling' }), {
          isError: true,
          content: [{ text: 'Failed on purpose.' }],
        });
        t.equal((await client.listResources()).resources.length, 3);
        t.equal((await client.listResourceTemplates()).resourceTemplates.length, 1);
        fits(t, await client.readResource({ uri: 'test://template/7/data' }), {
          contents: [{ text: '{"id":"7"}' }],
        });
        const name = 'far__test_prompt_with_arguments';
        t.ok((await client.listPrompts()).prompts.some((prompt: any) => prompt.name === name));
        fits(t, await client.getPrompt({ name, arguments: { arg1: 'a', arg2: 'b' } }), {
          messages: [{ content: { text: 'a and b' } }],
        });
        const asked = { ref: { type: 'ref/prompt', name }, argument: { name: 'arg1', value: 'par' } };
        fits(t, await client.complete(asked), { completion: { values: ['paris'] } });
      });
    }

    await t.test('progress and notices cross both hubs', async (t) => {
      const client = await openSession(t, hub);
      const stream = await client.listen();
      const { messages } = await client.call('far__test_tool_with_progress', {}, 1, { progressToken: 'p' });
      t.strictSame(
        messages.map(({ params }: any) => params?.progress),
        [0, 50, 100, undefined],
      );
      await client.post({ id: 2, method: 'resources/subscribe', params: { uri: WATCHED } });
      await eventually(async () => {
        await client.call('far__test_resource_update');
        return messagesIn(stream.text).some(({ params }) => params.uri === WATCHED);
      });
      await client.call('far__test_trigger_prompt_change');
      await eventually(() => stream.text.includes('prompts/list_changed'));
    });
  });
}

await t.test('a hub refuses to be its own upstream, by URL or through the bridge', async (t) => {
  const [port, home] = [await freePort(), temporaryFolder(t)];
  const servers = {
    direct: { url: `http://127.0.0.1:${port}/mcp` },
    bridged: nodeEntry(BIN, 'stdio', '--home', home),
  };
  const { reaches } = await hubWithServers(t, servers, {}, { home, args: ['--port', String(port)] });
  for (const name of Object.keys(servers)) t.match((await reaches(name, 'failed')).cause, /its own upstream/);
});

await t.test("strict clients take a real server's list and structured results", async (t) => {
  const { hub, reaches } = await hubWithServers(t, { all: nodeEntry(realServer('everything')) });
  await reaches('all', 'ready');
  for (const kind of OFFICIAL_CLIENTS) {
    const client = await officialClient(t, hub, kind);
    const name = 'all__get-structured-content';
    const { tools } = await client.listTools();
    fits(
      t,
      tools.find((tool: any) => tool.name === name),
      { outputSchema: { type: 'object' } },
    );
    t.type(
      (await client.callTool({ name, arguments: { location: 'Chicago' } })).structuredContent.temperature,
      'number',
    );
  }
});
