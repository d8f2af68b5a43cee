import { mock } from 'node:test';
import t from 'tap';
import { Backoff } from '../../../../src/hub/sources/mcp/backoff.js';
import { DEFAULT_LIMITS } from '../../../../src/protocol/limits.js';

await t.test('pauses double up to the cap, and start afresh only after a stable run', async (t) => {
  mock.timers.enable({ apis: ['setTimeout', 'Date'] });
  let tries = 0;
  const backoff = new Backoff(DEFAULT_LIMITS, () => tries++);
  const pauseAfter = (upMs: number, { isWanted = false } = {}) => {
    backoff.succeeded();
    mock.timers.tick(upMs);
    backoff.failed();
    if (isWanted) backoff.hurry();
    const pause = backoff.nextTryAt! - Date.now();
    mock.timers.tick(pause);
    return pause;
  };
  const pauses = Array.from({ length: 9 }, () => pauseAfter(100));
  const later = [
    pauseAfter(100, { isWanted: true }),
    pauseAfter(100),
    pauseAfter(60_000, { isWanted: true }),
  ];
  mock.timers.reset();
  t.same(pauses, [250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  t.same(later, [2000, 30_000, 250]);
  t.equal(tries, 12);
});
