import t from 'tap';
import { DEFAULT_LIMITS } from '../../src/protocol/limits.js';
import { LIMIT_TRIALS, runTrial } from './limit-trials.js';
import { MiB } from './probe.js';
import { CHECKER_TRIALS } from './work-trials.js';

/** `npm run soak` runs the same trials on the defaults. */
const SMALL = {
  maxMessageBytes: 4 * MiB,
  maxSchemaBytes: 10_000,
  maxTools: 50,
  maxTotalToolBytes: 100_000,
  maxConnections: 100,
  maxCallsPerConnection: 50,
  maxTotalCalls: 150,
  maxTotalArgumentBytes: 12 * MiB,
  maxUnsentBytes: 20 * MiB,
  maxTotalUnsentBytes: 32 * MiB,
  recentCalls: 5,
  maxModuleMemoryBytes: 192 * MiB,
  maxMcpSessions: 5,
};

t.setTimeout(180_000);
// Each has a hub of its own, and spends much of its time waiting.
t.jobs = 3;
const titles = Object.keys(LIMIT_TRIALS);
const named = new Set(titles.flatMap((title) => title.split(/\W+/)));
t.same(
  Object.keys(DEFAULT_LIMITS).filter((limit) => !named.has(limit)),
  [],
  'every limit has a trial',
);

for (const title of titles.filter((title) => !(title in CHECKER_TRIALS))) {
  void t.test(title, async (t) => {
    await t.resolves(runTrial(t, title, SMALL));
  });
}
