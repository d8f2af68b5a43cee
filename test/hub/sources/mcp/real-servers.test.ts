import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../../support/fits.js';
import { temporaryFolder } from '../../../support/hub.js';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { nodeEntry, realServer, serveProgram } from '../../../support/servers/programs.js';

const EVERYTHING = realServer('everything');
const folder = realpathSync.native(temporaryFolder(t));
const [http, sse] = await Promise.all([
  serveProgram(t, [EVERYTHING, 'streamableHttp']),
  serveProgram(t, [EVERYTHING, 'sse']),
]);
const { member, reaches, begin } = await hubWithServers(t, {
  stdio: nodeEntry(EVERYTHING),
  http: { url: `${http.origin}/mcp` },
  sse: { url: `${sse.origin}/sse` },
  files: nodeEntry(realServer('filesystem'), folder),
  memory: { ...nodeEntry(realServer('memory')), env: { MEMORY_FILE_PATH: join(folder, 'memory.jsonl') } },
});

for (const transport of ['stdio', 'http', 'sse']) {
  await t.test(`server-everything works over ${transport}`, async (t) => {
    t.equal(textOf(await member.call(`${transport}__echo`, { message: 'héllo\n🙂' })), 'Echo: héllo\n🙂');
    t.equal((await reaches(transport, 'ready')).transport, transport, 'a bare URL finds its transport');
    t.equal((await member.call(`${transport}__get-sum`, { a: 'one', b: 2 })).error.code, 'INVALID_ARGUMENTS');
    const slow = begin(`${transport}__trigger-long-running-operation`, { duration: 0.2, steps: 2 });
    fits(t, await slow.progress(), { progress: 1, total: 2 });
    t.match(textOf(await slow.ending), /completed/);
  });
}

await t.test('resources can be listed and read', async (t) => {
  const { resources, resourceTemplates } = (await member.request('list_resources')).data;
  const uris = resources.map(({ uri }: any) => uri);
  t.equal(new Set(uris).size, uris.length, 'three servers with the same resources list each once');
  t.ok(resourceTemplates.length > 0);
  t.equal((await member.request('read_resource', { uri: uris[0] })).data.contents[0].uri, uris[0]);
  const made = await member.request('read_resource', { uri: 'demo://resource/dynamic/text/7' });
  t.match(made.data.contents[0].text, /Resource 7/);
  t.equal((await member.request('read_resource', { uri: 'no uri' })).error?.code, 'INVALID_URI');
  t.equal(
    (await member.request('read_resource', { uri: 'demo://nothing' })).error?.code,
    'RESOURCE_NOT_FOUND',
  );
});

await t.test('server-filesystem reads a file, and its refusal is a failure', async (t) => {
  writeFileSync(join(folder, 'note.txt'), 'a note');
  t.equal(textOf(await member.call('files__read_text_file', { path: join(folder, 'note.txt') })), 'a note');
  const { error } = await member.call('files__read_text_file', { path: join(folder, 'absent.txt') });
  fits(t, error, { code: 'TOOL_EXECUTION_FAILED', message: /ENOENT/ });
});

await t.test('a call too large for the server is named as the cause of its exit', async (t) => {
  const { error } = await member.call('stdio__echo', { message: 'x'.repeat(11_000_000) });
  t.match(error.message, /exited.*over 10 MiB/);
});

await t.test('server-memory remembers through a restart', async (t) => {
  await member.call('memory__create_entities', {
    entities: [{ name: 'Tavern', entityType: 'place', observations: [] }],
  });
  await member.request('restart_server', { name: 'memory' });
  t.match(textOf(await member.call('memory__read_graph')), /Tavern/);
});

for (const [name, server, mode] of [
  ['http', http, 'streamableHttp'],
  ['sse', sse, 'sse'],
] as const) {
  await t.test(`the hub reconnects to a restarted ${name} server`, async (t) => {
    await server.stop();
    await reaches(name, 'retrying');
    const waiting = member.call(`${name}__echo`, { message: 'back' });
    await serveProgram(t, [EVERYTHING, mode], server.port);
    t.equal(textOf(await waiting), 'Echo: back');
  });
}
