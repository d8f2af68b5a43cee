import t from 'tap';
import { ENGINES, startHub } from '../../support/hub.js';

for (const engine of ENGINES) {
  await t.test(`${engine}: one script provides, a second calls, a third watches`, async (t) => {
    const hub = await startHub(t, { engine });
    const [provider, caller, watcher] = [await hub.guest(), await hub.guest(), await hub.guest()];
    await provider.provide('add', ({ a, b }) => a + b, { schema: { type: 'object', required: ['a', 'b'] } });

    t.match(await caller.call('add', { a: 2, b: 3 }), { result: 5 });
    const seen = (await watcher.takeAll()).filter(({ data }) => data.executionId);
    t.same(
      seen.map(({ type, data }) => data.status ?? type),
      ['tool_execution_started', 'running', 'tool_execution_completed', 'success'],
    );
    t.same(await (await fetch(`${hub.httpUrl}/healthz`)).json(), { status: 'ok', engine });
  });
}
