import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { containing, fits } from '../../support/fits.js';
import { configHome } from '../../support/server-entries.js';

const { home, entry } = configHome(t);
Object.assign(process.env, { HUB_TEST_KEY: 'k$&${OTHER}', HUB_TEST_EMPTY: '', MCP_HUB_TOKEN: 'token' });
const key = process.env.HUB_TEST_KEY;

const asEnv = (value: string) => {
  const { setup } = entry({ command: 'x', env: { VALUE: value } });
  return setup.problem ?? setup.connection.env.VALUE;
};

await t.test('each form is filled in, once', async (t) => {
  for (const form of ['${HUB_TEST_KEY}', '${env:HUB_TEST_KEY}', '${HUB_TEST_KEY:-other}', '$HUB_TEST_KEY'])
    t.equal(asEnv(form), key, form);
  t.equal(asEnv('Bearer $HUB_TEST_KEY'), `Bearer ${key}`);
  t.equal(
    asEnv('${HUB_TEST_UNSET:-a:b}/${HUB_TEST_EMPTY:-c}/${HUB_TEST_UNSET:-}/${HUB_TEST_EMPTY}'),
    'a:b/c//',
  );
  t.equal(asEnv('${userHome}'), homedir());
  t.equal(asEnv('$${HUB_TEST_KEY}'), '${HUB_TEST_KEY}');
  for (const plain of ['pa$$word', '$ecret', '${1}', '$', '${']) t.equal(asEnv(plain), plain);
});

await t.test('what cannot be filled in is named', async (t) => {
  fits(t, asEnv('${HUB_TEST_UNSET}'), containing('The variable HUB_TEST_UNSET is not set'));
  fits(t, asEnv('${constructor}'), containing('The variable constructor is not set'));
  fits(t, asEnv('${input:api-key}'), containing('${input:api-key} is a value that VS Code would ask for'));
  fits(t, asEnv('${cmd: echo hello}'), containing('never runs ${cmd:…}'));
  fits(t, asEnv('${workspaceFolder}/x'), containing('no meaning outside an editor'));
  fits(t, asEnv('${MCP_HUB_TOKEN}'), containing('never given to a server'));
  const doubling = Array.from({ length: 40 }, (_, n) => [`A${n + 1}`, `\${A${n}:-a}`.repeat(2)]);
  fits(
    t,
    entry({ command: 'x', env: Object.fromEntries(doubling) }).setup.problem,
    containing('more than 1 MiB'),
  );
  fits(t, entry({ url: '${HUB_TEST_KEY}' }).setup.problem, containing('whole web address'));
});

await t.test("an entry's own variables come first", async (t) => {
  writeFileSync(
    join(home.folder, '.env'),
    '\ufeffA=from-file\r\n# a comment\r\nB="two words"\r\nexport C=c\r\n',
  );
  const { setup } = entry({ command: 'x', args: ['${A}', '${B}'], envFile: '.env', env: { A: '${A}+env' } });
  fits(t, setup.connection, {
    args: ['from-file+env', 'two words'],
    env: { A: 'from-file+env', B: 'two words', C: 'c' },
  });
  t.match(entry({ command: 'x', envFile: 'none.env' }).setup.problem, /"envFile" .*none\.env does not exist/);
});

await t.test('secrets are found whole and in parts', async (t) => {
  const program = entry({
    command: 'npx pkg --key=in-command',
    args: [
      '-y',
      '--verbose',
      'in-args',
      '--token=after-flag',
      'postgres://user:in-dsn@db/x',
      'Authorization: Bearer in-header-arg',
    ],
    env: { A: 'in-env', B: '1', C: 'true', D: '{"Authorization": "Bearer in-json"}' },
  }).setup.secrets;
  const address = entry({
    url: 'https://me:in-login@example.com/in-the-path-0123/mcp?key=in%2Bquery',
    headers: { 'X-Key': 'Bearer in-header', 'X-Other': 'pre-${HUB_TEST_KEY}' },
    oauth: { clientSecret: 'in-oauth' },
  }).setup.secrets;
  const missing = (found: string[], wanted: unknown[]) =>
    wanted.filter((secret) => !found.includes(secret as string));
  t.same(
    missing(program, ['in-command', 'in-args', 'after-flag', 'in-dsn', 'in-header-arg', 'in-env', 'in-json']),
    [],
  );
  t.same(
    missing(address, [
      'in-login',
      'in-the-path-0123',
      'in%2Bquery',
      'in+query',
      'in-header',
      'in-oauth',
      key,
    ]),
    [],
  );
  const plain = ['-y', '--verbose', '1', 'true', 'npx', 'mcp', 'example.com'];
  t.same(missing([...program, ...address], plain), plain, 'masking these would garble messages');
});
