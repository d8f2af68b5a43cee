import { spawnSync } from 'node:child_process';
import t from 'tap';
import { packagePath } from '../../src/base/package.js';
import { containing, fits } from '../support/fits.js';
import { cleanEnvironment } from '../support/hub.js';
import { chart } from './chart.js';
import { Replies } from './clients/replies.js';
import { echoCalls } from './payloads.js';
import { times } from './table.js';
import { growthLines } from './tables/growth-line.js';

const bench = (...args: string[]) =>
  spawnSync(process.execPath, [packagePath('build/test/bench/run.js'), ...args], {
    encoding: 'utf8',
    env: cleanEnvironment(),
  });

void t.test(
  'a row runs beside its baseline',
  { skip: process.platform !== 'linux' && 'needs /proc' },
  async (t) => {
    const { status, stdout } = bench('websocket:watcher', '--rounds', '1', '--seconds', '0.1');
    t.equal(status, 0);
    t.match(stdout, /\| 100 B, 1 watcher \| mcp-hub \|.*3\.5x: .*\n.*`ws` baseline/);
  },
);

void t.test('an unknown row is answered with the known ones', async (t) => {
  fits(t, bench('websocket:tiny'), { status: 2, stderr: /websocket: small/ });
});

void t.test('a wrong or repeated reply fails the run', async (t) => {
  const answering = (change: object) =>
    echoCalls(['a'], async (args) => ({ ...JSON.parse(args), ...change }))(0);
  await t.resolves(answering({}));
  await t.rejects(answering({ serial: 7 }), /Wrong reply/);
  await t.rejects(answering({ body: ['b'] }), /Wrong reply/);

  const replies = new Replies();
  const [, second] = [replies.expect(1), replies.expect(2)];
  replies.deliver(1, 'once');
  replies.deliver(1, 'twice');
  await t.rejects(second, /Unexpected reply/);
});

void t.test('a near miss reads as a miss', async (t) => {
  t.equal(times(2.499), '2.49x');
  fits(t, growthLines([{ ms: 1 }, { ms: 10.01 }], { ms: 'Case' })[0]!.cells.slice(3), [
    '10.1x',
    '10x at most: **missed**',
  ]);
});

void t.test('bars are drawn to one scale', async (t) => {
  const ratios = [5, 10].map((value) => ({ label: `<${value}`, value, floor: 6 }));
  const svg = chart([{ title: 'Calls', ratios }]);
  const [short, long] = [...svg.matchAll(/width="(\d+)" height="18"/g)].map((match) => Number(match[1]));
  t.equal(long, 2 * short!);
  fits(t, svg, containing('&lt;10'));
});
