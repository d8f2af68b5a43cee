import t from 'tap';
import { ENGINES } from '../support/hub.js';
import { judge, type Attempt } from './ledger.js';
import { soak } from './soak.js';

t.setTimeout(300_000);

await t.test('the soak takes no wrong ending for a right one', async (t) => {
  const job = { key: 'call-1', plan: 'answer', padding: '' } as const;
  const calm: Attempt = {
    door: 'websocket',
    source: 'http',
    job,
    wasSourceHarmed: false,
    wasClientDropped: false,
  };
  const harmed = { ...calm, wasSourceHarmed: true };
  t.equal(judge(calm, { value: { key: 'call-1', padding: '' } }), 'result');
  t.notOk(judge(calm, { value: { key: 'call-2', padding: '' } }));
  t.notOk(judge(calm, { code: 'PROVIDER_GONE', message: '' }));
  t.notOk(judge(harmed, { code: 'TIMEOUT', message: '' }));
  t.notOk(judge(harmed, { code: 'DROPPED', message: '' }));
  t.notOk(judge({ ...harmed, job: { ...job, plan: 'fail' } }, { message: 'planned failure of call-12.' }));
});

for (const engine of ENGINES) {
  await t.test(
    `${engine}: under faults each call ends once and truthfully, and nothing is left`,
    async (t) => {
      t.setTimeout(150_000);
      const ledger = await soak(t, { calls: 4000, seed: 1, maxSeconds: 100, rounds: 2, engine });
      t.same(ledger.problems, []);
      t.hasProps(ledger.endings, ['result', 'answered', 'own error', 'given up', 'source lost']);
    },
  );
}
