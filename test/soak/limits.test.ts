import t from 'tap';
import { LIMIT_TRIALS, runTrial } from './limit-trials.js';
import { MiB } from './probe.js';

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
  maxMcpSessions: 5,
};

t.setTimeout(180_000);
for (const title of Object.keys(LIMIT_TRIALS)) {
  await t.test(title, async (t) => {
    await t.resolves(runTrial(t, title, SMALL));
  });
}
