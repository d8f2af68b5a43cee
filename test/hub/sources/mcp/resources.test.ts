// Resources, prompts and completion, asked for as a door would ask.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import pino from 'pino';
import t from 'tap';
import { RawJson } from '../../../../src/base/json/raw-json.js';
import { Hub } from '../../../../src/hub/core/hub.js';
import { McpServers } from '../../../../src/hub/sources/mcp/servers.js';
import { DEFAULT_LIMITS } from '../../../../src/protocol/limits.js';
import { fits } from '../../../support/fits.js';
import { temporaryFolder } from '../../../support/hub.js';
import { entriesIn } from '../../../support/servers/hub-with-servers.js';
import { MockProgram, nodeEntry, SDK_SERVER, serveProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const folder = temporaryFolder(t);
const hub = new Hub(DEFAULT_LIMITS, () => undefined);
const servers = new McpServers({
  hub,
  home: entriesIn(folder).home,
  logger: pino({ enabled: false }),
  instanceId: 'test',
});
const { resourcesAndPrompts } = servers;
const one = new MockProgram(t, { label: 'one' });
const two = new MockProgram(t, { label: 'two', waitFor: 'go' });
t.teardown(() => servers.stop());

function configure(mcpServers: object) {
  writeFileSync(join(folder, 'config.json'), JSON.stringify({ mcpServers }));
  servers.apply(entriesIn(folder).entries);
}

function call(name: string, args: object = {}) {
  return new Promise<any>((resolve) => {
    const caller = { role: 'member', callsInFlight: 0, progressed() {} } as const;
    hub.call(
      { ...caller, ended: (_call, { result }) => resolve(result?.parse()) },
      { executionId: randomUUID(), name, args: RawJson.of(args) },
    );
  });
}

const requester = { client: {}, signal: new AbortController().signal };
const parsed = async (result: Promise<RawJson>): Promise<any> => (await result).parse();
const reader = async (uri: string, server?: string) =>
  (await parsed(resourcesAndPrompts.readResource(uri, requester, server))).contents[0].text;
const prompt = (name: string, args?: object, signal = requester.signal) =>
  parsed(resourcesAndPrompts.getPrompt(name, args && RawJson.of(args), { ...requester, signal }));
const allReady = () => eventually(() => servers.list().every(({ state }) => state === 'ready'));

await t.test('a request waits for the server that is still starting, and for no other', async (t) => {
  configure({ one: one.entry(), two: two.entry() });
  const fromTwo = reader('two://own');
  t.equal(await reader('one://own'), 'one');
  two.release();
  t.equal(await fromTwo, 'two');
});

await t.test('lists hold every page of every server, and each URI once', async (t) => {
  const uris = (await resourcesAndPrompts.listResources()).map(({ uri }) => uri);
  t.same(uris, [...Array.from({ length: 9 }, (_, n) => `mock://note/${n}`), 'one://own', 'two://own']);
  t.same(
    (await resourcesAndPrompts.listResourceTemplates()).map(({ uriTemplate }) => uriTemplate),
    ['mock://one/{id}', 'mock://two/{id}'],
  );
  t.same(await resourcesAndPrompts.listPrompts(), [{ name: 'one__greet' }, { name: 'two__greet' }]);
});

await t.test(
  'a URI goes to the server that lists it, has a template for it, or uses its scheme',
  async (t) => {
    t.same(
      await Promise.all(
        ['mock://note/8', 'mock://two/5', 'two://unlisted', 'link://x'].map((uri) => reader(uri)),
      ),
      ['one', 'two', 'two', 'one'],
    );
    await t.rejects(reader('mock://two/missing'), { code: 'RESOURCE_NOT_FOUND' });
    for (const uri of ['', 'notes.txt', '://x', 'http://[', 'a://b\n'])
      await t.rejects(reader(uri), { code: 'INVALID_URI' });
  },
);

await t.test(
  'a resource that no list has is read from the server that linked to it, or is named',
  async (t) => {
    await call('two__echo', { extra: { content: [{ type: 'resource_link', uri: 'link://y', name: 'y' }] } });
    t.same([await reader('link://y'), await reader('link://z', 'two')], ['two', 'two']);
    await t.rejects(reader('link://y', 'three'), { code: 'SERVER_NOT_FOUND' });
  },
);

await t.test('prompts and completions reach their server under its own names', async (t) => {
  const { messages } = await prompt('two__greet', { who: 'you' });
  fits(t, messages, [{ content: { text: 'greet you from two' } }]);
  await t.rejects(prompt('two__greet'), { code: 'INVALID_ARGUMENTS' });
  await t.rejects(prompt('greet'), { code: 'PROMPT_NOT_FOUND' });
  await t.rejects(prompt('two__greet', {}, AbortSignal.abort()), {
    code: 'CANCELLED',
  });
  const values = async (ref: object) =>
    (await parsed(resourcesAndPrompts.complete({ ref }, requester))).completion.values;
  t.same(await values({ type: 'ref/prompt', name: 'two__greet' }), ['two', 'greet']);
  t.same(await values({ type: 'ref/resource', uri: 'mock://two/{id}' }), ['two', 'mock://two/{id}']);
});

await t.test('watchers share one subscription, which outlasts a restart', async (t) => {
  const heard: string[] = [];
  const stops = await Promise.all(
    ['a', 'b'].map((name) => resourcesAndPrompts.watchResource('two://own', () => heard.push(name))),
  );
  await call('two__touch');
  t.same(heard, ['a', 'b']);
  stops[0]!();
  servers.restart('two');
  t.equal(await reader('two://own'), 'two', 'a read waits for the restart');
  await call('two__touch');
  t.same(heard, ['a', 'b', 'b']);
  stops[1]!();
  await eventually(async () => (await call('two__touch')).content[0].text === '[]');
});

await t.test('a change to a list is announced, and so is a server that leaves', async (t) => {
  const changes: string[] = [];
  t.teardown(resourcesAndPrompts.listChanged.listen((kind) => changes.push(kind)));
  await call('one__add_tool', { name: 'new' });
  t.same(changes.splice(0), ['prompts']);
  configure({ one: one.entry() });
  t.same(changes.sort(), ['prompts', 'resources']);
  t.same(await resourcesAndPrompts.listPrompts(), [{ name: 'one__greet' }]);
});

await t.test('a resource can be watched in the 2026 era', async (t) => {
  const { origin } = await serveProgram(t, [SDK_SERVER, 'http']);
  for (const modern of [nodeEntry(SDK_SERVER), { url: origin }]) {
    configure({ modern });
    await allReady();
    let updates = 0;
    const stop = await resourcesAndPrompts.watchResource('modern://note', () => updates++);
    await call('modern__grow');
    t.equal(await eventually(() => updates), 1);
    t.equal(await reader('modern://note'), 'note');
    stop();
  }
});
