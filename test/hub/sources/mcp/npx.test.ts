// Most servers start through npx. On Windows that is a batch file, which cmd.exe runs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { hubWithServers, textOf } from '../../../support/servers/hub-with-servers.js';
import { MOCK_STDIO, MockProgram } from '../../../support/servers/programs.js';
import { eventually } from '../../../support/wait.js';

const program = new MockProgram(t, { stubborn: true });
const folder = join(program.folder, '我的 server');
mkdirSync(folder);
const manifest = { name: 'local-server', version: '1.0.0', type: 'module', bin: 'main.js' };
writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
writeFileSync(join(folder, 'main.js'), `#!/usr/bin/env node\nimport '${pathToFileURL(MOCK_STDIO).href}';\n`);

const words = ['C:\\我的 笔记', 'two words', 'http://127.0.0.1/?a=1&b=2'];
const entry = program.entry({
  command: 'npx',
  // With --install-links npm copies the package. Wine cannot make the link that it would make otherwise.
  args: ['--offline', '--install-links', '-y', './我的 server', ...words],
  env: { npm_config_cache: join(program.folder, 'cache'), npm_config_update_notifier: 'false' },
  start: 'always',
});
const { member, reaches, configure } = await hubWithServers(t, { local: entry });

await t.test(
  'a package runs through npx with its arguments, and is ended with all that it started',
  async (t) => {
    await reaches('local', 'ready');
    t.strictSame(JSON.parse(textOf(await member.call('local__info'))).argv, words);
    t.equal(program.livePids.length, 2);
    await configure({});
    await eventually(() => program.livePids.length === 0);
  },
);
