import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import t from 'tap';
import { BIN, cleanEnvironment, temporaryFolder } from '../../support/hub.js';
import { Peer } from '../../support/peer.js';
import { eventually } from '../../support/wait.js';

const [CTRL_C, CTRL_Q, CTRL_S] = ['\u0003', '\u0011', '\u0013'];
const skip = process.platform !== 'linux' && "needs Linux's script command for a terminal";

await t.test(
  'on a terminal the log is readable, and pausing it does not pause the hub',
  { skip },
  async (t) => {
    const home = temporaryFolder(t);
    const env = cleanEnvironment({ MCP_HUB_HOME: home, NODE: process.execPath, BIN, SHELL: '/bin/sh' });
    const terminal = spawn('script', ['-qefc', 'exec "$NODE" "$BIN" start --port 0', '/dev/null'], { env });
    t.teardown(() => terminal.kill());
    let screen = '';
    terminal.stdout.on('data', (bytes: Buffer) => (screen += bytes.toString()));
    await eventually(
      () => /^Pairing code: \w{4}-\w{4}\r$/m.test(screen) && screen.includes('Keep this window open'),
    );

    terminal.stdin.write(CTRL_S);
    const peer = new Peer(readFileSync(join(home, 'address'), 'utf8').trim());
    await peer.next('welcome');
    for (let round = 0; round < 3; round++) {
      for (let index = 0; index < 1000; index++)
        peer.send('execute_tool', { executionId: 'id', name: 'bad__\u001b[2J' });
      t.ok((await peer.takeAll()).length >= 1000);
    }
    terminal.stdin.write(CTRL_Q);
    await eventually(() => screen.split('call ended').length === 3001);
    terminal.stdin.write(CTRL_C);

    t.strictSame(await once(terminal, 'close'), [0, null]);
    t.notOk(screen.includes('\u001b[2J'));
    t.match(stripVTControlCharacters(screen), /^\[\d\d:\d\d:\d\d\] INFO: Stopped\.\r$/m);
  },
);
