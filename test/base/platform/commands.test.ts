import { dirname, join } from 'node:path';
import t from 'tap';
import { childEnvironment, hostAlias } from '../../../src/base/platform/environment.js';
import { findCommand, isProgram } from '../../../src/base/platform/find-program.js';
import { browserCommand } from '../../../src/base/platform/open-url.js';

function finder(platform: NodeJS.Platform, cwd: string, PATH: string, files: string[]) {
  const spell = (path: string) => (platform === 'win32' ? path.toLowerCase() : path);
  const isProgram = (path: string) => files.map(spell).includes(spell(path));
  return (command: string) => {
    const { path, args } = findCommand(command, { platform, cwd, env: { PATH }, isProgram });
    return path && [spell(path), ...args];
  };
}

await t.test('commands on Windows', async (t) => {
  const node = String.raw`c:\program files\nodejs`;
  const files = [
    `${node}\\npx`,
    `${node}\\npx.cmd`,
    `${node}\\node.exe`,
    'c:\\work\\npx.cmd',
    'c:\\work\\run.bat',
    'c:\\py\\python3.12.exe',
  ];
  const find = finder('win32', 'C:\\work', `;"${node}";C:\\py`, files);
  t.same(find('npx'), [`${node}\\npx.cmd`], 'neither the shell script, nor a namesake in the working folder');
  t.same(find('NPX.cmd'), [`${node}\\npx.cmd`]);
  t.same(find(String.raw`npx -y pkg "C:\My Notes"`), [`${node}\\npx.cmd`, '-y', 'pkg', 'C:\\My Notes']);
  t.same(find('C:/Program Files/nodejs/node'), [`${node}\\node.exe`]);
  t.same(find(`"${node}\\node.exe" server.js`), [`${node}\\node.exe`, 'server.js']);
  t.same(find(`${node}\\npx -y pkg`), [`${node}\\npx.cmd`, '-y', 'pkg']);
  t.same(find('.\\run'), ['c:\\work\\run.bat']);
  t.same(find('python3.12'), ['c:\\py\\python3.12.exe']);
  t.equal(find('uvx'), undefined);
});

await t.test('a file that may be run is a program, even a Store alias that cannot be examined', async (t) => {
  // Only real Windows has such aliases. This is how Node's stat fails on them.
  const statOfAlias = () => {
    throw Object.assign(new Error('EACCES: permission denied, stat'), { code: 'EACCES' });
  };
  const folder = dirname(process.execPath);
  t.ok(isProgram(process.execPath));
  t.ok(isProgram(process.execPath, statOfAlias));
  t.notOk(isProgram(join(folder, 'no-such.exe'), statOfAlias));
  t.notOk(isProgram(folder));
});

await t.test('commands elsewhere', async (t) => {
  const find = finder('linux', '/work', '/bin::/usr/bin', [
    '/usr/bin/npx',
    '/work/npx',
    '/opt/my app/run',
    '/opt/my',
  ]);
  t.same(find('npx -y @scope/pkg'), ['/usr/bin/npx', '-y', '@scope/pkg']);
  t.same(find('./npx'), ['/work/npx']);
  t.same(find('/opt/my app/run'), ['/opt/my app/run']);
  t.equal(find('NPX'), undefined);
});

await t.test("a child inherits what programs need, and nobody's keys", async (t) => {
  const needed = {
    PATH: '/bin',
    LC_ALL: 'C',
    https_proxy: 'p',
    SSL_CERT_FILE: 'c',
    PREFIX: '/termux',
    LD_PRELOAD: 'x.so',
  };
  const keys = {
    MCP_HUB_TOKEN: 't',
    OPENAI_API_KEY: 'k',
    NODE_OPTIONS: '--inspect',
    npm_config__auth: 'a',
    UV_PUBLISH_TOKEN: 'u',
  };
  t.strictSame(childEnvironment({ OWN: '1' }, { ...needed, ...keys }, 'android'), { ...needed, OWN: '1' });
  t.strictSame(childEnvironment({ PATH: 'own' }, { Path: 'hub', SystemRoot: 'C:\\Windows' }, 'win32'), {
    PATH: 'own',
    SYSTEMROOT: 'C:\\Windows',
  });
});

await t.test('only a web address is opened, as one argument and by no shell', async (t) => {
  const url = 'https://login.example/?a=1&calc';
  const platforms = ['win32', 'darwin', 'android', 'linux'] as const;
  t.same(
    platforms.map((platform) => browserCommand(url, platform, {})),
    [
      ['rundll32', 'url.dll,FileProtocolHandler', url],
      ['open', url],
      ['termux-open-url', url],
      ['xdg-open', url],
    ],
  );
  t.same(browserCommand(url, 'linux', { BROWSER: 'firefox' }), ['firefox', url]);
  for (const other of ['file:///c:/a.exe', 'javascript:1', 'ms-settings:', '--help', 'a.exe'])
    t.equal(browserCommand(other, 'win32', {}), undefined);
});

await t.test('a container is known by its marker file', async (t) => {
  const aliases = ['/.dockerenv', '/run/.containerenv', ''].map((marker) =>
    hostAlias((path) => path === marker),
  );
  t.strictSame(aliases, ['host.docker.internal', 'host.containers.internal', undefined]);
});
