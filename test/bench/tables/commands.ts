import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { run as runCommand } from '../../support/hub.js';
import { connectStdio } from '../clients/mcp.js';
import { startHubWithServer } from '../loads.js';
import { elapsedMs, interleaved } from '../measure.js';
import { expectReply } from '../payloads.js';
import { hubEnvironment, makeHome, startCommand, startHub } from '../programs/hub.js';
import { echoServer } from '../programs/launch.js';
import { scoped } from '../scope.js';
import { duration, type Run, type Table } from '../table.js';

async function everyCommand(run: Run) {
  const { home } = await startHubWithServer(run);
  const spareHome = makeHome(run);
  const { command, args } = echoServer();
  const toExit =
    (words: string[], input = '') =>
    async () => {
      const outcome = await runCommand(words, { env: hubEnvironment(home), input });
      expectReply(outcome.status === 0 && outcome.stdout !== '', outcome);
    };
  const plain = (...lines: string[]) =>
    Object.fromEntries(lines.map((line) => [`\`${line}\``, toExit(line.split(' '))]));

  // In this order, since each of the `server` commands needs what the one before it left.
  const steps: Record<string, (scope: Run) => Promise<unknown>> = {
    'Node alone, for comparison': async () => execFileSync(process.execPath, ['-e', '']),
    '`start`, until it listens': (scope) => startHub(scope, spareHome),
    '`stdio`, until it has answered `initialize`': (scope) =>
      connectStdio(startCommand(scope, home, ['stdio'])),
    async '`watch`, until it watches'(scope) {
      const [said] = await once(startCommand(scope, home, ['watch']).stderr, 'data');
      expectReply(String(said).includes('Watching'), String(said));
    },
    ...plain(
      '--help',
      'status',
      'tools',
      'call roll_dice notation=2d6',
      'token',
      'pair',
      'client-config',
      'doctor',
    ),
    '`server add`, until the server is ready': toExit(['server', 'add', 'spare', '--', command, ...args]),
    ...plain(
      'server list',
      'server restart spare',
      'server disable spare',
      'server enable spare',
      'server remove spare',
    ),
    '`server import`': toExit(['server', 'import'], JSON.stringify({ mcpServers: { spare: echoServer() } })),
  };
  const trial = async () => {
    const sample: Record<string, number> = {};
    for (const [label, step] of Object.entries(steps)) {
      sample[label] = await scoped(run, (scope) => elapsedMs(() => step(scope)));
    }
    await toExit(['server', 'remove', 'spare'])();
    return sample;
  };
  const [medians] = await interleaved(run, [trial]);
  return Object.entries(medians!).map(([label, ms]) => ({ cells: [label, duration(ms)] }));
}

export const commands: Table = {
  title: 'Commands',
  method:
    'Elapsed time from start to exit, unless stated, beside a running hub with one stdio server. ' +
    '`server login` waits for a person, and is left out.',
  columns: ['Command', 'Time'],
  rows: { all: everyCommand },
};
