import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../src/base/package.js';
import { orphansOf } from '../../../src/base/platform/process-group.js';
import { temporaryFolder } from '../../support/hub.js';

await t.test(
  "a dead child's descendants are found, and no stranger whose parent had the same id",
  async (t) => {
    const processList = [
      '0 0 1',
      '20 10 110',
      '30 20 120',
      '31 30 250',
      // Started before the process that now has its parent's id, or after that one had ended.
      '40 10 50',
      '41 20 105',
      '42 10 300',
      '43 42 310',
      'WARNING: something',
    ].join('\r\n');
    t.same(orphansOf([{ pid: 10, startedAt: 100 }], 200, processList), [20, 30, 31]);
  },
);

const skip = process.platform === 'win32' && 'a shell script stands in for PowerShell';
await t.test(
  'the helper for Windows ends the orphans of the last list that it was sent',
  { skip },
  async (t) => {
    const idle = () => spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)']);
    const [orphan, released] = [idle(), idle()];
    const endings = [orphan, released].map(async (child) => (await once(child, 'exit'))[1]);
    const folder = temporaryFolder(t);
    const script = `#!/bin/sh\necho "${orphan.pid} 10 110"\necho "${released.pid} 11 110"\n`;
    writeFileSync(join(folder, 'powershell'), script, { mode: 0o755 });
    const roots = [10, 11].map((pid) => ({ pid, startedAt: 100 }));
    const input = `${JSON.stringify(roots)}\n${JSON.stringify(roots.slice(0, 1))}\n`;
    spawnSync(process.execPath, [packagePath('dist/reaper-process.js')], { input, env: { PATH: folder } });
    for (const child of [orphan, released]) child.kill('SIGTERM');
    t.same(await Promise.all(endings), ['SIGKILL', 'SIGTERM']);
  },
);
