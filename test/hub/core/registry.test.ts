import fc from 'fast-check';
import t from 'tap';
import { RawJson } from '../../../src/base/json/raw-json.js';
import { Registry } from '../../../src/hub/core/registry.js';
import type { ToolSource } from '../../../src/hub/core/tool.js';
import { DEFAULT_LIMITS } from '../../../src/protocol/limits.js';
import { fits } from '../../support/fits.js';

const source = (kind: ToolSource['kind'], order = 0) => ({
  kind,
  order,
  label: kind,
  origin: kind,
  start() {},
  abandon() {},
});
const tool = (name: string, description = '') => ({ name, description, schema: RawJson.EMPTY_OBJECT });

await t.test('the best claim holds a name, in whatever order claims come and go', async (t) => {
  const bestFirst = [
    source('module'),
    source('server', 0),
    source('server', 1),
    source('member'),
    source('guest'),
  ];
  const property = fc.property(fc.array(fc.tuple(fc.constantFrom(...bestFirst), fc.boolean())), (events) => {
    const registry = new Registry(DEFAULT_LIMITS);
    const claimants = new Set<ToolSource>();
    let announced: ToolSource | undefined;
    registry.changed.listen(({ after }) => (announced = after?.source));
    return events.every(([claimant, claims]) => {
      if (claims) registry.offer(claimant, tool('name'));
      else registry.withdrawAll(claimant);
      claimants[claims ? 'add' : 'delete'](claimant);
      const best = bestFirst.find((each) => claimants.has(each));
      return registry.get('name')?.source === best && announced === best;
    });
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 5, numRuns: 300 }));
});

await t.test('a new order of servers moves a contested name', async (t) => {
  const registry = new Registry(DEFAULT_LIMITS);
  const [first, second] = [source('server', 0), source('server', 1)];
  for (const server of [first, second]) registry.offer(server, tool('search'));
  first.order = 2;
  registry.reorder();
  t.equal(registry.get('search')?.source, second);
});

await t.test('definitions are bounded in all, and removing one makes room', async (t) => {
  const registry = new Registry({ ...DEFAULT_LIMITS, maxTotalToolBytes: 100 });
  const owner = source('guest');
  const refused = registry.offerOnly(owner, [tool('a', 'x'.repeat(60)), tool('b', 'x'.repeat(60))]);
  fits(t, [...refused], [['b', { code: 'OVERLOADED' }]]);
  t.equal(registry.offerOnly(owner, [tool('b', 'x'.repeat(60))]).size, 0);
});
