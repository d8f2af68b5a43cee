import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import t from 'tap';
import { editConfig } from '../../../src/home/config-file.js';
import { addServers, removeServer, setServerEnabled } from '../../../src/home/servers/edits.js';
import { parsePastedServers } from '../../../src/home/servers/pasted.js';
import { fits } from '../../support/fits.js';
import { configHome } from '../../support/server-entries.js';

const config = configHome(t);
const { home } = config;
const add = (name: string, entry: unknown = { command: 'x' }) => addServers(home, new Map([[name, entry]]));

await t.test('edits follow the layout of the file', async (t) => {
  const lines = (...all: string[]) => all.join('\r\n');
  config.write(
    lines(
      '{',
      '\t"servers": {',
      '\t\t// first',
      '\t\t"a": { "command": "x" },',
      '\t\t"b": { "command": "y" } // mine',
      '\t}',
      '}',
      '',
    ),
  );
  add('c');
  setServerEnabled(home, 'b', false);
  removeServer(home, 'a');
  t.equal(
    config.text(),
    lines(
      '{',
      '\t"servers": {',
      '\t\t// first',
      '\t\t"b": { "command": "y", "disabled": true }, // mine',
      '\t\t"c": {',
      '\t\t\t"command": "x"',
      '\t\t}',
      '\t}',
      '}',
      '',
    ),
  );
});

await t.test('adding works in any valid file', async (t) => {
  for (const text of [
    '',
    '// only a comment',
    '{}',
    '{"mcpServers": null}',
    '{"mcpServers": []}',
    '{"port":1234,}',
  ]) {
    config.write(text);
    add('__proto__');
    fits(t, config.entries(), [{ name: '__proto__', setup: { connection: { command: 'x' } } }], text);
  }
});

await t.test('a refused edit changes nothing', async (t) => {
  const text = '{"servers": {"memory": {"command": "x"}}}';
  config.write(text);
  const entries = new Map([
    ['new', {}],
    ['memory', {}],
  ]);
  t.throws(() => addServers(home, entries), { code: 'SERVER_EXISTS' });
  t.throws(() => removeServer(home, 'Memroy'), {
    code: 'SERVER_NOT_FOUND',
    message: /Did you mean "memory"/,
  });
  t.throws(() => setServerEnabled(home, 'toString', true), { code: 'SERVER_NOT_FOUND' });
  t.equal(config.text(), text);

  config.write('{"mcpServers": {');
  t.throws(() => add('a'), { code: 'INVALID_CONFIG', message: /line 1/ });
  t.equal(config.text(), '{"mcpServers": {');
});

await t.test('enabling undoes every way of disabling', async (t) => {
  config.write({
    mcpServers: { a: { command: 'x', Disabled: 'true', enabled: false }, b: { command: 'x' } },
    disabledServers: ['a', 'b', 'a'],
    mcp: { excluded: ['a'] },
  });
  setServerEnabled(home, 'a', true);
  fits(t, config.entries(), [{ disabled: false }, { disabled: true }]);
  setServerEnabled(home, 'a', false);
  t.equal(config.entries()[0].disabled, true);
});

await t.test('a removed server can be restored, secrets and switches included', async (t) => {
  const name = '../con';
  const servers = { [name]: { command: 'x', env: { KEY: 'secret' } } };
  const before = config.read({
    mcpServers: servers,
    disabledServers: [name],
    disabledTools: { [name]: ['rm'] },
  });
  const [path] = removeServer(home, name);
  t.same(parse(config.text()), { mcpServers: {}, disabledServers: [], disabledTools: {} });
  t.equal(dirname(path!), join(home.folder, 'removed-servers'));
  if (process.platform !== 'win32') t.equal(statSync(path!).mode & 0o777, 0o600);

  addServers(home, parsePastedServers(readFileSync(path!, 'utf8')).entries);
  t.strictSame(config.entries(), before);
  t.not(removeServer(home, name)[0], path, 'an earlier copy is not overwritten');
});

await t.test('both servers of one name are kept', async (t) => {
  config.write('{"mcpServers": {"a": {"command": "x"}, "a": {"command": "y"}}}');
  const kept = removeServer(home, 'a').map((path) => parse(readFileSync(path, 'utf8')).mcpServers.a.command);
  t.same([kept, config.entries()], [['x', 'y'], []]);
});

await t.test('a server stays if no copy of it can be kept', async (t) => {
  const other = configHome(t);
  other.write({ mcpServers: { a: { command: 'x' } } });
  writeFileSync(join(other.home.folder, 'removed-servers'), '');
  t.throws(() => removeServer(other.home, 'a'), /was not removed/);
  t.equal(other.entries().length, 1);
});

/** JSON with something from `gaps` between every two tokens. Each `#` becomes a comment's own number. */
function scatter(value: unknown, gaps: string[], trailingCommas: boolean): string {
  const tokens = JSON.stringify(value).match(/"[^"]*"|\w+|./g)!;
  return tokens
    .flatMap((token, index) =>
      trailingCommas && /^[\]}]$/.test(token) && !/^[[{]$/.test(tokens[index - 1]!) ? [',', token] : [token],
    )
    .map((token, index) => token + gaps[index % gaps.length]!.replace('#', `<${index}>`))
    .join('');
}

await t.test('property: edits keep every comment and every other value', async (t) => {
  const name = fc.constantFrom('a', 'b', '1', 'x.y', 'two words');
  const entry = fc.record(
    { command: fc.constant('x // y'), args: fc.constant(['/*', '}']), disabled: fc.boolean() },
    { requiredKeys: ['command'] },
  );
  const gap = fc.constantFrom(
    '',
    '',
    ' ',
    '\n',
    '\r\n\t',
    '\r',
    '/*#*/',
    ' // # , }  \n',
    '\n/* #\n"a": { */\n',
  );
  const edit = fc.tuple(fc.constantFrom('add', 'remove', 'enable', 'disable', 'port'), name);
  const file = fc.record({
    mcpServers: fc.dictionary(name, entry),
    disabledServers: fc.array(name, { maxLength: 3 }),
  });
  const comments = (text: string) =>
    text.match(/\/\*<\d+>\*\/|\/\/ <\d+> , \} {2}(?=[\r\n])|\/\* <\d+>\n"a": \{ \*\//g) ?? [];

  fc.assert(
    fc.property(
      file,
      fc.array(gap, { minLength: 1 }),
      fc.boolean(),
      fc.array(edit, { maxLength: 5 }),
      (start, gaps, commas, edits) => {
        const text = scatter(start, gaps, commas);
        const model = JSON.parse(JSON.stringify(start));
        config.write(text);
        for (const [verb, name] of edits) {
          const present = model.mcpServers[name];
          if (verb === 'port') editConfig(home.config, { port: (model.port = 5006) });
          else if (verb === 'add' && !present) add(name, (model.mcpServers[name] = { command: 'z' }));
          else if (verb === 'add' || !present) continue;
          else if (verb === 'disable') setServerEnabled(home, name, !(present.disabled = true));
          else {
            model.disabledServers = model.disabledServers.filter((other: string) => other !== name);
            if ('disabled' in present) present.disabled = false;
            if (verb === 'enable') setServerEnabled(home, name, true);
            else {
              removeServer(home, name);
              delete model.mcpServers[name];
            }
          }
        }
        const errors: [] = [];
        assert.deepEqual(parse(config.text(), errors, { allowTrailingComma: commas }), model);
        assert.deepEqual([errors, comments(config.text())], [[], comments(text)]);
      },
    ),
    { seed: 5, numRuns: Number(process.env.FUZZ_RUNS ?? 300) },
  );
  t.pass();
});
