import t, { type Test } from 'tap';
import { ENGINES, startHub, type HubOptions, type TestHub } from './hub.js';

type Case = (t: Test, hub: TestHub) => Promise<void>;

/** Runs the cases in order against one hub for each engine. A case's clients leave when it ends. */
export async function onEachEngine(options: HubOptions, cases: Record<string, Case>) {
  for (const engine of ENGINES) {
    await t.test(engine, async (t) => {
      const hub = await startHub(t, { ...options, engine });
      for (const [name, run] of Object.entries(cases)) {
        await t.test(name, async (t) => {
          t.teardown(() => hub.dropClients());
          await run(t, hub);
        });
      }
    });
  }
}
