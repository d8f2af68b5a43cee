import t from 'tap';
import { ExecutionLog, MAX_ENDED, MAX_ENDED_SIZE } from '../../../src/extension/ui/execution-log.js';
import { fits } from '../../support/fits.js';

const start = (log: ExecutionLog, executionId: string) =>
  log.start({ executionId, name: 'tool', args: {} }, 0);
const ids = (log: ExecutionLog) => log.list().map(({ executionId }) => executionId);

function run(log: ExecutionLog, executionId: string, size = 0) {
  start(log, executionId);
  log.end(executionId, { status: 'success', result: 'whole' }, size);
}

await t.test('a flood pushes out ended calls, never a running one', async (t) => {
  const log = new ExecutionLog();
  start(log, 'slow');
  for (let n = 0; n < 1000; n++) run(log, `${n}`);
  t.same(ids(log).slice(0, 2), ['slow', '999']);
  t.equal(ids(log).length, MAX_ENDED + 1);
});

await t.test('large results push out older ones, and the newest stays', async (t) => {
  const log = new ExecutionLog();
  run(log, 'small');
  run(log, 'huge', MAX_ENDED_SIZE + 1);
  t.same(ids(log), ['huge']);
});

await t.test(
  'a recorded call keeps its time, and tells a cancel and a refusal from an earlier call',
  async (t) => {
    const log = new ExecutionLog();
    run(log, 'reused');
    const record = {
      name: 'tool',
      status: 'failed',
      startedAt: 7,
      durationMs: 5,
      argsPreview: '{}',
    } as const;
    log.merge([
      { ...record, executionId: 'stopped', error: { code: 'CANCELLED', message: 'Cancelled.' } },
      { ...record, executionId: 'reused', error: { code: 'INVALID_ARGUMENTS', message: 'Wrong.' } },
    ]);
    fits(t, log.list(), [
      { status: 'failed', error: 'Wrong.' },
      { status: 'cancelled', startedAt: 7 },
    ]);
  },
);

await t.test("the hub's record fills in what was missed, and leaves whole results alone", async (t) => {
  const log = new ExecutionLog();
  run(log, 'heard');
  start(log, 'lost');
  log.loseRunning();
  t.equal(log.list()[0]!.status, 'unknown');

  const record = { name: 'tool', startedAt: 0, durationMs: 5, argsPreview: '{}', resultPreview: 'start…' };
  log.merge([
    { ...record, executionId: 'heard', status: 'success' },
    { ...record, executionId: 'lost', status: 'success' },
    { ...record, executionId: 'still', status: 'running' },
  ]);
  fits(t, log.list(), [
    { executionId: 'still', status: 'running' },
    { executionId: 'lost', status: 'success', result: 'start…' },
    { executionId: 'heard', result: 'whole' },
  ]);
  t.equal(log.list().length, 3);
});
