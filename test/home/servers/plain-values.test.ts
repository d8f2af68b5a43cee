import { createHash } from 'node:crypto';
import { homedir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { containing, fits } from '../../support/fits.js';
import { run } from '../../support/hub.js';
import { configHome } from '../../support/server-entries.js';
import { realServer } from '../../support/servers/programs.js';

const { home, entry } = configHome(t);
const secretsOf = (fields: object) => entry({ command: 'x', ...fields }).setup.secrets;

await t.test("a server's error shows the folder that was mistyped", async (t) => {
  const typo = join(home.folder, 'Documnets');
  const command = [process.execPath, realServer('filesystem'), typo];
  const { stdout } = await run(['server', 'add', 'files', '--home', home.folder, '--', ...command]);
  fits(t, stdout, containing(`Cannot access directory ${typo}`));
});

await t.test('a path, package or script is no secret, whether or not it exists', async (t) => {
  process.env.HUB_TEST_FOLDER = homedir();
  const paths = [
    '/path/to/allowed/dir',
    '/home/username/D&D notes, part 2',
    '/Users/username/My Documents (old)/SillyTavern-1.19/backup2027',
    'C:\\Users\\José\\文档',
    '\\\\server\\share',
    '../notse',
    '~/Documnets',
    '${HUB_TEST_FOLDER}/Documnets',
  ];
  for (const path of paths) {
    const secrets = secretsOf({ args: [path, `--root=${path}`, '--data', path], env: { DATA_DIR: path } });
    t.strictSame(secrets, [], path);
  }
  for (const fields of [
    { command: 'x /no/such/folder' },
    { command: 'npx -y @modelcontextprotocol/server-memroy@latest' },
    { command: 'uvx', args: ['mcp-server-tiem'] },
    { command: 'cmd', args: ['/c', 'npx', '-y', 'some-package'] },
    { command: process.execPath, args: ['build/indx.js'] },
    { env: { KEY_FILE: process.execPath } },
  ])
    t.strictSame(secretsOf(fields), [], JSON.stringify(fields));
});

await t.test('what may be a key stays a secret, though it looks like one of those', async (t) => {
  const cases: [secret: string, fields: (secret: string) => object][] = [
    ['/open/sesame', (secret) => ({ args: ['--password', secret] })],
    ['/open/sesame', (secret) => ({ args: [`--api-key=${secret}`] })],
    ['/open/sesame', (secret) => ({ env: { DB_PASS: secret } })],
    ['/p@$$w0rd!', (secret) => ({ args: [secret] })],
    ['scott/tiger', (secret) => ({ args: [secret] })],
    ['/hooks/9f8e7d6c-1a2b-4c3d-8e9f-0a1b2c3d4e5f', (secret) => ({ args: [secret] })],
    [join(home.folder, 'xK9mQ2vL8pR4'), (secret) => ({ args: [secret] })],
    ['open-sesame', (secret) => ({ command: 'npx', args: ['some-package', secret] })],
    ['open-sesame', (secret) => ({ command: 'uvx', args: ['--token', secret, 'some-package'] })],
    ["login('sesame')", (secret) => ({ command: 'node', args: ['-e', secret] })],
    ['sesame', (secret) => ({ command: 'uvx', args: [`git+https://me:${secret}@example.com/server`] })],
  ];
  for (const [secret, fields] of cases) t.ok(secretsOf(fields(secret)).includes(secret), secret);
});

await t.test('so does a random key that happens to start with a slash', async (t) => {
  const keys = Array.from({ length: 2000 }, (_, seed) => {
    const random = createHash('sha256').update(String(seed)).digest();
    return `/${random.toString(seed % 2 ? 'base64' : 'hex').slice(0, 31)}`;
  });
  const secrets = new Set(secretsOf({ args: keys }));
  t.strictSame(
    keys.filter((key) => !secrets.has(key)),
    [],
  );
});
