import { mkdirSync, rmSync } from 'node:fs';
import t from 'tap';
import { moduleSource, startWithModules, writeFiles } from '../../support/modules.js';
import { eventually } from '../../support/wait.js';

await t.test('a folder that is deleted and made again is watched again', async (t) => {
  const { folder, caller } = await startWithModules(t, { 'first.js': moduleSource('first', '() => 1') });
  const lists = (names: string) => eventually(async () => (await caller.toolNames()).join() === names, names);
  await lists('first');
  rmSync(folder, { recursive: true });
  await lists('');
  mkdirSync(folder);
  for (const name of ['second', 'third']) {
    writeFiles(folder, { 'tool.js': moduleSource(name, '() => 2') });
    await lists(name);
    t.equal((await caller.call(name)).result, 2);
  }
});
