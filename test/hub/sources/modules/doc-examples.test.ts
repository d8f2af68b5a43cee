import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';
import { containing, fits } from '../../../support/fits.js';
import { cleanEnvironment } from '../../../support/hub.js';
import { startWithModules } from '../../../support/modules.js';

const page = readFileSync(packagePath('docs/writing-tools.md'), 'utf8');
const examples = Array.from(page.matchAll(/^```js\r?\n(.*?)^```/gms), ([, code]) => code!);
const exampleWith = (words: string) => examples.find((code) => code.includes(words))!;

await t.test('the examples in "Writing tools" work as printed', async (t) => {
  const { hub, caller } = await startWithModules(t, { 'count_words.js': exampleWith('count_words') });
  const counted = await hub.cli(['call', 'count_words', 'text=three small words']);
  t.same(JSON.parse(counted.stdout), { words: 3 });

  await caller.request('subscribe', { events: ['tool_registered'] });
  const code = exampleWith('new WebSocket').replace(':5005', `:${hub.port}`);
  const options = { cwd: packagePath('.'), env: cleanEnvironment() };
  const script = spawn(process.execPath, ['--input-type=module', '--eval', code], options);
  t.teardown(() => script.kill());
  await caller.next('tool_registered');
  fits(t, (await hub.cli(['call', 'shout', 'text=hello'])).stdout, containing('HELLO'));
});

await t.test('so does the stateful tool', async (t) => {
  const { hub, caller } = await startWithModules(t, { 'hurt.js': exampleWith("name: 'hurt'") });
  const hurt = () => hub.cli(['call', 'hurt', 'damage=10', '--state', join(hub.home, 'hero.json')]);
  t.strictSame([(await hurt()).stdout, (await hurt()).stdout], ['90\n', '80\n']);
  const ending = await caller.call('hurt', {}, { state: { hp: 5 }, context: { userName: 'Ann' } });
  fits(t, ending, { state: { hp: 4 }, display: '💔 4 left', pin: 'Ann has 4 of 100 hit points.' });
});
