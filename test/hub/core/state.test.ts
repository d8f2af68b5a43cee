import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { fits } from '../../support/fits.js';
import { temporaryFolder } from '../../support/hub.js';
import { openSession } from '../../support/mcp.js';
import { moduleSource, startWithModules } from '../../support/modules.js';

const RUN = '({ code }, { context, state, display, pin }) => eval(code)';
const { hub, caller } = await startWithModules(
  t,
  {
    'keeper.js': `module.exports = { name: 'keeper', stateful: true, schema: {}, execute: ${RUN} };`,
    'plain.js': moduleSource('plain', RUN),
  },
  { config: { logLevel: 'debug' } },
);
const keep = (code: string, state: unknown, fields = {}) =>
  caller.call('keeper', { code }, { state, ...fields });
const context = { chatId: 'c', characterId: 'Ann.png', characterName: 'Ann', userName: '龍' };
/** A state of exactly so many bytes, in characters of three. */
const stateOf = (bytes: number) => ({
  a: '龍'.repeat(Math.floor((bytes - 8) / 3)) + 'x'.repeat((bytes - 8) % 3),
});
const LIMIT = 256 * 1024;

const provider = await hub.guest([]);
await provider.provide('remote', undefined, { stateful: true });
await provider.provide('remote_plain');
async function callProvider(name: string, fields: object, answer: object) {
  const ending = caller.call(name, {}, fields);
  const { data: request } = await provider.next('execute_tool');
  provider.send('tool_execution_completed', { executionId: request.executionId, result: 1, ...answer });
  return { request, ending: await ending };
}

await t.test('a module changes its state in place, and the hub keeps none', async (t) => {
  const code = 'state.hp = (state.hp ?? 100) - 10; display("hit\\n hard"); pin("HP " + state.hp); context';
  for (const _ of [1, 2]) {
    const ending = await keep(code, {}, { context });
    fits(t, ending, { result: context, state: { hp: 90 }, display: 'hit hard', pin: 'HP 90' });
  }
  t.strictSame((await keep('state.hp -= 10', { hp: 90 })).state, { hp: 80 });
  t.equal((await keep('pin("")', {})).pin, '');
});

await t.test('a tool that is not stateful gets a context, but no state', async (t) => {
  const ending = await caller.call('plain', { code: 'display("x"); [context, state]' }, { state: { a: 1 } });
  t.strictSame([ending.result, ending.state, ending.display], [[{}, null], undefined, 'x']);
  const { request, ending: remote } = await callProvider(
    'remote_plain',
    { context, state: {} },
    { state: {} },
  );
  t.strictSame([request.context, request.state, remote.state], [context, undefined, undefined]);
});

await t.test('a failed call returns none of them', async (t) => {
  const ending = await keep('state.a = 1; pin("x"); display("y"); throw new Error("no")', {});
  t.strictSame(Object.keys(ending).toSorted(), ['error', 'executionId', 'requestId']);
  t.match(
    (await keep('state.a = new Map(); 1', {})).error.message,
    /state cannot be sent .* Map, at state\.a/,
  );
  t.match((await keep('pin({})', {})).error.message, /pin\(\) takes text/);
});

await t.test('a provider takes part', async (t) => {
  const answer = { state: { hp: 2 }, display: 'd', pin: 'p' };
  const { request, ending } = await callProvider('remote', { context, state: { hp: 1 } }, answer);
  fits(t, request, { context, state: { hp: 1 } });
  fits(t, ending, answer);
  const silent = await callProvider('remote', { state: { hp: 1 } }, { pin: 7 });
  t.strictSame([silent.ending.state, silent.ending.pin], [{ hp: 1 }, undefined]);
  t.match(
    (await callProvider('remote', { state: {} }, { state: [] })).ending.error.message,
    /not a JSON object/,
  );
});

await t.test('a call without a state object fails and says why', async (t) => {
  for (const state of [undefined, null, [], 'x']) {
    fits(t, (await keep('1', state)).error, { code: 'INVALID_ARGUMENTS', message: /stateful.*--state FILE/ });
  }
});

await t.test('state past 256 KiB is refused both ways', async (t) => {
  const error = { code: 'MESSAGE_TOO_LARGE', message: /262145 bytes, and the limit is 256 KiB/ };
  t.strictSame((await keep('1', stateOf(LIMIT))).state, stateOf(LIMIT));
  fits(t, (await keep('1', stateOf(LIMIT + 1))).error, error);
  fits(t, (await keep('state.a += "x"; 1', stateOf(LIMIT))).error, error);
  fits(t, (await callProvider('remote', { state: {} }, { state: stateOf(LIMIT + 1) })).ending.error, error);
});

await t.test('nobody else hears of them', async (t) => {
  const watchers = [await hub.member(), await hub.guest()];
  const fields = { context: { chatId: 'HUSH' }, state: { secret: 'HUSH' } };
  await keep('display(state.secret); pin(state.secret); 1', undefined, fields);
  await callProvider('remote', fields, { state: fields.state, display: 'HUSH', pin: 'HUSH' });
  for (const watcher of watchers) {
    const heard = await watcher.takeAll();
    t.equal(heard.filter(({ type }) => type === 'tool_execution_completed').length, 2);
    t.notMatch(heard.map(({ text }) => text).join(), /HUSH/);
  }
  t.notMatch((await watchers[0]!.request('list_calls')).text, /HUSH/);
  t.notMatch(JSON.stringify(hub.records), /HUSH/);
});

await t.test('lists mark stateful tools, and /mcp neither lists nor runs them', async (t) => {
  const { tools } = (await caller.request('list_tools')).data;
  const marked = tools.filter((tool: object) => 'stateful' in tool).map(({ name }: { name: string }) => name);
  t.strictSame(marked.toSorted(), ['keeper', 'remote']);
  const client = await openSession(t, hub);
  const listing = JSON.stringify(await client.post({ id: 1, method: 'tools/list' }));
  t.match(listing, /remote_plain/);
  t.notMatch(listing, /keeper/);
  t.match(JSON.stringify(await client.call('keeper', { code: '1' })), /is stateful/);
});

await t.test('becoming stateful changes the revision', async (t) => {
  const revision = async (stateful?: boolean) =>
    (await provider.provide('turning', undefined, { stateful })).data.revision;
  t.equal(await revision(false), await revision());
  t.not(await revision(true), await revision());
});

await t.test('call --state keeps the state in a file', async (t) => {
  const file = join(temporaryFolder(t), 'state.json');
  const call = (code: string) => hub.cli(['call', 'keeper', `code=${code}`, '--state', file]);
  await call('state.n = 1');
  t.equal(readFileSync(file, 'utf8'), '{"n":1}\n');
  writeFileSync(file, '\ufeff{\r\n"n": 4}\r\n');
  t.equal((await call('++state.n')).stdout.trim(), '5');
  t.match((await call('state.n = 9; fail()')).stderr, /fail is not defined/);
  t.equal(readFileSync(file, 'utf8'), '{"n":5}\n');
  writeFileSync(file, '{"n":');
  t.match((await call('1')).stderr, /does not hold a state/);
  t.equal(readFileSync(file, 'utf8'), '{"n":');
});
