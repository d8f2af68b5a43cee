import t from 'tap';
import { containing, fits } from '../../../support/fits.js';
import { moduleSource, startWithModules } from '../../../support/modules.js';
import { eventually } from '../../../support/wait.js';

const { hub, caller } = await startWithModules(
  t,
  {
    'echo.js': moduleSource('echo', '(args) => args'),
    'run.js': moduleSource('run', '({ code }, context) => eval(code)', 'const state = { aborts: 0 };'),
    'strict.js': `export default { name: 'strict', description: 'Wants n.', timeoutMs: 50,
      schema: { type: 'object', required: ['n'] }, execute: () => new Promise(() => {}) };`,
  },
  {
    config: { logLevel: 'debug', limits: { maxMessageBytes: 1_000_000, maxDepth: 20 } },
    env: { MCP_HUB_TOKEN: 'a-token-that-only-the-hub-may-know-about', WEATHER_KEY: 'sunny' },
  },
);
const run = (code: string, fields = {}) => caller.call('run', { code }, fields);

await t.test('results arrive as returned', async (t) => {
  const args = { text: '龍\n\u2028🎲\ud800'.repeat(20_000), list: [null, 1.5, { deep: true }] };
  t.strictSame((await caller.call('echo', args)).result, args);
  t.equal((await run('undefined')).result, null);
  t.equal((await run('Promise.resolve(0)')).result, 0);
});

await t.test('values that have a JSON form of their own keep it', async (t) => {
  const code = `[new Date(0), new URL('a:b'), new (class { hp = 3 }), Object.create(null), { no: undefined }]`;
  t.strictSame((await run(code)).result, ['1970-01-01T00:00:00.000Z', 'a:b', { hp: 3 }, {}, {}]);
});

await t.test('a number that JavaScript would alter is refused', async (t) => {
  const args = '{"ids":[-1234567890123456789]}';
  caller.socket.send(`{"type":"execute_tool","data":{"executionId":"big","name":"echo","args":${args}}}`);
  fits(t, (await caller.next('tool_execution_failed')).data, {
    error: { code: 'INVALID_ARGUMENTS', message: /1234567890123456789 .* as text/ },
  });
});

await t.test('many calls at once each get their own result', async (t) => {
  const numbers = Array.from({ length: 300 }, (_, n) => n);
  const ways = [(n: number) => `${n}`, (n: number) => `new Promise((r) => setTimeout(r, ${n % 7}, ${n}))`];
  const endings = await Promise.all(numbers.map((n) => run(ways[n % 2]!(n))));
  t.same(
    endings.map(({ result }) => result),
    numbers,
  );
});

await t.test("the module's description, schema and timeout apply", async (t) => {
  fits(t, await caller.call('strict', {}), { error: { code: 'INVALID_ARGUMENTS' } });
  fits(t, await caller.call('strict', { n: 1 }), { error: { code: 'TIMEOUT', message: /0\.05 s/ } });
  const { tools } = (await caller.request('list_tools')).data;
  fits(
    t,
    tools.find(({ name }: any) => name === 'strict'),
    { description: 'Wants n.', source: 'module' },
  );
});

await t.test('failures say why', async (t) => {
  const failures: [code: string, message: RegExp][] = [
    ['throw new Error("no luck")', /^no luck$/],
    ['Promise.reject("plain text")', /^plain text$/],
    ['throw null', /threw null/],
    ['throw new Error("x".repeat(2e6))', /^x{16384}…$/],
    ['throw new Error("fetch failed", { cause: new Error("refused") })', /^fetch failed: refused$/],
    ['({ found: new Map([[1, 2]]) })', /holds a Map/],
    ['[1, 2].map(async (n) => n)', /holds a Promise.*await.*at \[0\]/],
    ['({ a: [{ b: 0 / 0 }] })', /holds NaN, at a\[0\]\.b\)/],
    ['-1 / 0', /holds -Infinity\)/],
    ['[new Set()]', /holds a Set/],
    ['({ roll() {} })', /holds a function, at roll/],
    ['[Symbol()]', /holds a symbol/],
    ['new Uint8Array(2)', /holds a Uint8Array/],
    ['({ error: Object.assign(new Error("x"), { code: 1 }) })', /holds an Error, at error/],
    ['new Date("soon")', /holds an invalid Date/],
    ['({ toJSON: () => [/x/] })', /holds a RegExp/],
    ['new Map([[1, 2]]).keys()', /holds a Map Iterator/],
    ['new (class Purse { #coins = 3 })', /holds a Purse/],
    ['10n', /cannot be sent as JSON.*BigInt/],
    ['const loop = {}; loop.loop = loop', /cannot be sent as JSON.*circular/],
    ['JSON.parse("[".repeat(19) + "]".repeat(19))', /limits\.maxDepth/],
  ];
  for (const [code, message] of failures) {
    fits(t, await run(code), { error: { code: 'TOOL_EXECUTION_FAILED', message } }, code);
  }
  t.ok((await run('JSON.parse("[".repeat(18) + "]".repeat(18))')).result);
  fits(t, await run('"龍".repeat(4e5)'), {
    error: { code: 'MESSAGE_TOO_LARGE', message: /maxMessageBytes/ },
  });
});

await t.test('progress reaches the caller, and a flood of it is thinned', async (t) => {
  await run('context.progress("half"); context.progress({ message: "nearly", progress: 9, total: 10 })');
  t.same(
    caller.inbox.splice(0).map(({ data }) => data.message),
    ['half', 'nearly'],
  );
  await run('for (let n = 0; n < 1e5; n++) context.progress("again")');
  t.ok(caller.inbox.splice(0).length < 10_000);
});

await t.test('a cancel fires the signal, and spares the call beside it', async (t) => {
  const beside = run('context.progress("up"); new Promise((resolve) => (state.release = resolve))');
  await caller.next('tool_execution_status');
  const listening = 'context.signal.onabort = () => state.aborts++;';
  const cancelled = run(`${listening} context.progress("up"); new Promise(() => {})`, { executionId: 'c' });
  await caller.next('tool_execution_status');
  caller.send('cancel_execution', { executionId: 'c' });
  fits(t, await cancelled, { error: { code: 'CANCELLED' } });
  await eventually(async () => (await run('state.aborts')).result === 1);
  await run('state.release("done")');
  fits(t, await beside, { result: 'done' });
});

await t.test('a module has the environment, without the token', async (t) => {
  const { result } = await run('({ ...process.env })');
  t.equal(result.WEATHER_KEY, 'sunny');
  t.notMatch(JSON.stringify(result), 'only-the-hub');
});

await t.test('what a module prints or throws stays out of the log', async (t) => {
  await run('console.log("private"); console.error("private"); require("fs").writeSync(1, "private")');
  await run('new Promise(() => setTimeout(() => { throw new Error("private"); }))');
  await hub.stop();
  fits(t, hub.stdout, containing('nothing caught'));
  t.notMatch(hub.stdout + hub.stderr, 'private');
});
