import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { ENGINES, startHub } from '../../support/hub.js';
import { moduleSource, startWithModules } from '../../support/modules.js';
import { freePort } from '../../support/ports.js';
import { eventually } from '../../support/wait.js';
import { ERAS, startBridge } from './bridge-client.js';

/** Notes each run, and answers with the process id of the hub that ran it. */
const NOTE = moduleSource(
  'note',
  `({ n }) => (require('fs').appendFileSync(__dirname + '/../runs', n + '\\n'), String(process.ppid))`,
);

for (const [index, era] of ERAS.entries()) {
  const engine = ENGINES[index % ENGINES.length];

  await t.test(`${era} on ${engine}: whatever becomes of the hub, each call runs once`, async (t) => {
    const port = await freePort();
    const options = { engine, args: [], config: { port, limits: { shutdownGraceMs: 60_000 } } };
    let { hub } = await startWithModules(t, { 'note.js': NOTE }, options);
    const { home } = hub;
    const client = await startBridge(t, home, { era });
    let calls = 0;
    const note = () => client.call('note', { n: calls++ });
    /** Leaves connections that have just been used. */
    const burst = async (when: string) => {
      const answers = [await note(), ...(await Promise.all([note(), note(), note()]))];
      t.strictSame(new Set(answers), new Set([String(hub.process.pid)]), when);
    };
    await burst('at first');

    for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
      await hub.stop(signal);
      const early = note();
      hub = await startHub(t, { ...options, home });
      t.equal(await early, String(hub.process.pid), `a call made while no hub runs, after ${signal}`);
      await burst(`after ${signal}`);
    }

    const exited = hub.stop();
    await eventually(() => !existsSync(join(home, 'address')), 'the hub to stop listening');
    const late = note();
    await exited;
    hub = await startHub(t, { ...options, home });
    t.equal(await late, String(hub.process.pid), 'a call made as the hub exits');

    // A running call keeps the old hub alive beside the new one, and steady calls keep a connection to it in use.
    const old = hub;
    const provider = await old.guest([]);
    await provider.provide('slow');
    const slow = client.call('slow');
    const { executionId } = (await provider.next('execute_tool')).data;
    const answers = new Set([await note()]);
    const steady = (async () => {
      while (hub === old || !answers.has(String(hub.process.pid))) {
        if (answers.add(await note()).size > 2) return;
      }
    })();
    const stopped = old.stop();
    const isReleased = () =>
      fetch(`${old.httpUrl}/healthz`, { method: 'HEAD', headers: { connection: 'close' } }).then(
        () => false,
        () => true,
      );
    await eventually(isReleased);
    hub = await startHub(t, { ...options, home });
    await steady;
    t.strictSame([...answers], [String(old.process.pid), String(hub.process.pid)], 'during a handover');
    provider.send('tool_execution_completed', { executionId, result: 'finished' });
    t.equal(await slow, 'finished');
    await stopped;
    await burst('after the handover');

    const newPort = await freePort();
    hub.writeConfig({ port: newPort });
    await hub.logged((record) => record.port === newPort);
    await burst('on another port');
    await hub.cli(['token', '--rotate']);
    await burst('with another token');

    const runs = readFileSync(join(home, 'runs'), 'utf8').trim().split('\n').map(Number);
    t.strictSame(
      runs.toSorted((a, b) => a - b),
      Array.from({ length: calls }, (_, n) => n),
    );
  });
}
