import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../src/base/package.js';
import { readConfig } from '../../../src/home/config-file.js';
import { parsePastedServers } from '../../../src/home/servers/pasted.js';
import { fits } from '../../support/fits.js';
import { configHome } from '../../support/server-entries.js';

const { home, entry, read } = configHome(t);
const url = 'http://127.0.0.1:9/mcp';
const names = (entries: any[]) => entries.map(({ name }) => name);

await t.test('every way to name a transport', async (t) => {
  const cases: [object, string][] = [
    [{ command: 'npx' }, 'stdio'],
    [{ type: 'stdio', command: 'npx', url: '' }, 'stdio'],
    [{ url }, 'auto'],
    [{ serverUrl: url }, 'auto'],
    [{ httpUrl: url }, 'http'],
    [{ transportType: 'SSE', url, command: '', args: [], env: {} }, 'sse'],
    [{ type: 'remote', url }, 'auto'],
    ...['http', 'streamable-http', 'streamableHttp', 'streamable_http'].map((type): [object, string] => [
      { type, url },
      'http',
    ]),
  ];
  for (const [written, transport] of cases) {
    const { setup, warnings } = entry(written);
    t.same([setup.connection?.transport, warnings], [transport, []], JSON.stringify(written));
  }
});

await t.test('commands and arguments', async (t) => {
  const words = (written: unknown) => {
    const { command, args } = entry(written).setup.connection;
    return [command, ...args];
  };
  t.strictSame(words({ command: 'npx -y pkg' }), ['npx -y pkg'], 'a command line is left for the launcher');
  t.strictSame(words({ command: ['npx', '-y'], args: ['pkg'] }), ['npx', '-y', 'pkg']);
  t.strictSame(words({ command: 'npx', args: '-y "two words"' }), ['npx', '-y', 'two words']);
  t.strictSame(words({ command: 'x', args: [80, true, '', '~/notes', 'a~/b'] }), [
    'x',
    '80',
    'true',
    '',
    `${homedir()}/notes`,
    'a~/b',
  ]);
  t.equal(entry({ command: 'x', cwd: 'work' }).setup.connection.cwd, join(home.folder, 'work'));
});

await t.test('numbers keep their digits', async (t) => {
  const [{ setup }] = read(
    '{"mcpServers":{"a":{"command":"x","args":[1.10],"env":{"ID":1234567890123456789},"timeoutMs":1e4}}}',
  );
  fits(t, setup, {
    connection: { args: [/^1\.10$/], env: { ID: /^1234567890123456789$/ } },
    timeoutMs: 10_000,
  });
});

await t.test('tool lists, prefix and timeout', async (t) => {
  const { setup } = entry({
    command: 'x',
    includeTools: ['a'],
    excludeTools: ['b'],
    disabledTools: 'c, d',
    prefix: '',
    timeoutMs: '5000',
  });
  fits(t, setup, { includeTools: ['a'], excludeTools: ['b', 'c', 'd'], prefix: '', timeoutMs: 5000 });
  fits(t, entry({ command: 'x' }).setup, { includeTools: undefined, prefix: 'one' });
  t.strictSame(entry({ command: 'x', includeTools: [] }).setup.includeTools, []);
});

await t.test('what is ignored says so', async (t) => {
  const { setup, warnings } = entry({
    command: 'x',
    timeout: 60,
    autoApprove: ['a'],
    trust: true,
    icon: 'x',
    description: 'y',
  });
  t.equal(setup.timeoutMs, undefined);
  fits(t, warnings, [
    /"timeout" is ignored.*timeoutMs/,
    /"autoApprove" is ignored/,
    /"trust" is ignored/,
    /"icon" is ignored/,
  ]);
  t.equal(warnings.length, 4);
  fits(t, entry({ url, env: { KEY: 'abc' } }).warnings, [/"env" is ignored.*"headers"/]);
  fits(t, entry({ command: 'x', headers: { A: 'b' } }).warnings, [/"headers" is ignored.*"env"/]);
});

await t.test('sign-in settings, and a password in the URL', async (t) => {
  const { oauth } = entry({ url, auth: { CLIENT_ID: 'id', CLIENT_SECRET: 'shh', scopes: ['a', 'b'] } }).setup
    .connection;
  t.strictSame(oauth, { clientId: 'id', clientSecret: 'shh', scope: 'a b' });
  t.strictSame(entry({ url: 'http://me:p%40ss@127.0.0.1:9/mcp' }).setup.connection, {
    transport: 'auto',
    url,
    headers: { Authorization: `Basic ${btoa('me:p@ss')}` },
  });
});

await t.test('a faulty entry names its fault, quotes no value, and stops no other', async (t) => {
  const faults: [unknown, RegExp][] = [
    ['MARKER', /must be an object/],
    [null, /must be an object/],
    [{}, /needs a "command"/],
    [{ comand: 'MARKER' }, /Did you mean "command"/],
    [{ command: 'x', disable: true }, /Did you mean "disabled"/],
    [{ command: 'x', disabled: 'MARKER' }, /true or false/],
    [{ command: 'MARKER', url }, /both "command" and a URL/],
    [{ type: 'websocket', url }, /"type" must be/],
    [{ type: 'sse', command: 'MARKER' }, /needs a "url"/],
    [{ url: 'example.com/?key=MARKER' }, /whole web address/],
    [{ url: 'file:///MARKER' }, /whole web address/],
    [{ url, serverUrl: `${url}/MARKER` }, /mean the same but differ/],
    [{ url, headers: { 'Authorization: MARKER': '' } }, /name in "headers"/],
    [{ url, headers: { Key: 'MARKER\nHost: x' } }, /"Key" holds a line break/],
    [{ command: 'x', args: [{ MARKER: 1 }] }, /"args" must be a list/],
    [{ command: 'x', args: ['MARKER\0'] }, /u0000/],
    [{ command: 'x', args: ['C:\tools\bin'] }, /"args", a backslash must be written twice/],
    [{ command: 'x', env: ['KEY=MARKER'] }, /"env" must be names/],
    [{ command: 'x', timeoutMs: 2 ** 31 }, /"timeoutMs" must be a whole number/],
    [{ command: 'x', timeoutMs: '60.000' }, /"timeoutMs" must be a whole number/],
  ];
  for (const [bad, problem] of faults) {
    const [first, second] = read({ mcpServers: { bad, good: { command: 'x' } } });
    fits(t, [first.setup.problem, second.setup.connection.command], [problem, 'x']);
    t.notMatch(JSON.stringify(first), 'MARKER');
  }
});

await t.test('names are kept as written, in the order written', async (t) => {
  const written = ['zebra', '2', '__proto__', '1', 'io.github.a/b', 'constructor', 'servers', '記憶 1'];
  const entries = read(`{"mcpServers":{${written.map((name) => `"${name}":{"command":"x"}`).join()}}}`);
  t.strictSame(names(entries), written);
  t.ok(entries.every(({ setup, disabled }) => setup.connection && !disabled));
});

await t.test('what is written twice is not guessed at', async (t) => {
  const entries = read(`{"mcpServers":{
    "a":{"command":"x"}, "a":{"command":"y"}, "same":{"command":"x"}, "same":{"command":"x"},
    "b":{"command":"x","env":{"K":"1"},"env":{"L":"2"}}}}`);
  fits(t, entries, [
    { name: 'a', setup: { problem: /2 different servers have this name/ } },
    { name: 'same', setup: { connection: { command: 'x' } } },
    { name: 'b', setup: { problem: /"env" is set twice/ } },
  ]);
});

await t.test("another client's whole file as config.json", async (t) => {
  const a = { command: 'x' };
  t.same(names(read({ inputs: [{ id: 'key' }], servers: { a } })), ['a'], 'VS Code');
  t.same(names(read({ mcp: { servers: { a } } })), ['a'], "VS Code's settings");
  t.same(names(read({ mcp: { a: { type: 'local', command: ['x'] } } })), ['a'], 'OpenCode');
  t.same(names(read({ mcpServers: { mcpServers: { a }, b: a } })), ['a', 'b'], 'a block within the block');
  t.same(
    names(read('{"mcpServers":{}, "mcpServers":{"a":{"command":"x"}}}')),
    ['a'],
    'a block beside the block',
  );

  read({ globalShortcut: '', somethingNew: 1, port: 5006, mcpServers: { a } });
  fits(t, readConfig(home.config), { port: 5006, ignoredKeys: ['globalShortcut', 'somethingNew'] });

  fits(
    t,
    read({ theme: 'x', mcp: { excluded: ['a'] }, mcpServers: { a } }),
    [{ disabled: true }],
    'Gemini CLI',
  );
  const lists = { disabledServers: ['b'], disabledTools: { a: ['rm'] }, cachedTools: { a: [] } };
  fits(
    t,
    read({ mcpServers: { a: { ...a, excludeTools: ['mv'] }, b: a, c: { ...a, enabled: false } }, ...lists }),
    [{ disabled: false, setup: { excludeTools: ['mv', 'rm'] } }, { disabled: true }, { disabled: true }],
  );
  fits(t, read({ mcpServers: { a: { ...a, excludeTools: 'mv, cp' } }, ...lists }), [
    { setup: { excludeTools: ['mv', 'cp', 'rm'] } },
  ]);
});

await t.test("OpenCode's and Copilot's variables", async (t) => {
  process.env.MY_KEY = 'abc123';
  const filled = entry({
    command: ['x', '{env:MY_KEY}/a', '$${env:MY_KEY}', '{file:name}'],
    environment: { KEY: '{env:MY_KEY}' },
  });
  fits(t, filled.setup.connection, {
    args: ['abc123/a', '${env:MY_KEY}', '{file:name}'],
    env: { KEY: 'abc123' },
  });
  fits(t, entry({ url: '{env:NOT_SET}' }).setup, { problem: /NOT_SET is not set/ });
  fits(t, entry({ url, headers: { Key: '{file:~/.key}' } }).setup, { problem: /cannot fill in/ });

  const copilot = { command: 'x', args: ['--host=$HOST', '$OTHER'], env: { HOST: 'here' }, tools: ['*'] };
  const pasted = parsePastedServers(JSON.stringify({ copilot })).entries.get('copilot');
  t.strictSame(entry(pasted).setup.connection.args, ['--host=here', '$OTHER']);
});

await t.test('a mistyped setting is an error, whoever wrote the rest of the file', async (t) => {
  t.throws(() => read('{\n"prot": 1}'), /line 2, column 1: "prot" is not a setting. Did you mean "port"/);
  t.throws(() => read({ inputs: [], guest: false }), /Did you mean "guests"/);
  t.throws(() => read({ inputs: [], disabledServer: ['a'] }), /"disabledServer" is not a setting/);
  t.throws(() => read({ mcpServer: {} }), /Did you mean "mcpServers"/);
  t.throws(() => read({ allowGuests: false }), /is not a setting. Remove it, or use one of: port/);
  t.throws(() => read({ memory: { command: 'x' } }), /looks like a server. Move it into "mcpServers"/);
  t.throws(() => read({ mcpServers: { command: 'x' } }), /has no name/);
  t.throws(() => read({ mcpServers: ['x'] }), /"mcpServers" must be an object/);
  t.throws(() => read({ disabledServers: 'a' }), /must be a list of names/);
});

await t.test('a file as editors and web pages leave it', async (t) => {
  const clean = JSON.stringify(
    { mcpServers: { a: { url, headers: { Authorization: 'Bearer abc123' } } } },
    null,
    2,
  );
  const expected = read(clean);
  const variants = {
    'a byte-order mark': `\ufeff${clean}`,
    CRLF: clean.replaceAll('\n', '\r\n'),
    'no-break spaces': clean.replaceAll(' ', '\u00a0'),
    'comments and a trailing comma': clean.replace('123"', '123", // mine'),
    'other letter case': clean.replace('mcpServers', 'MCP_Servers').replace('url', 'URL'),
    'spaces around the URL': clean.replace(url, ` ${url} `),
  };
  for (const [variant, text] of Object.entries(variants)) t.strictSame(read(text), expected, variant);
  t.throws(() => read(`\`\`\`json\n${clean}\n\`\`\``), /line 1, column 1: this is a code fence/);
});

await t.test('the example in the manual works as it stands', async (t) => {
  const example = /```json\r?\n([^]*?)```/.exec(readFileSync(packagePath('docs/servers.md'), 'utf8'))![1]!;
  t.same(
    read(example).map(({ setup, warnings }) => [setup.connection.transport, warnings]),
    [
      ['stdio', []],
      ['auto', []],
    ],
  );
});
