import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import t from 'tap';
import { packagePath } from '../../../../src/base/package.js';
import { containing, fits } from '../../../support/fits.js';
import { cleanEnvironment } from '../../../support/hub.js';
import { startWithModules } from '../../../support/modules.js';

const page = readFileSync(packagePath('docs/writing-tools.md'), 'utf8');
const [toolModule, provider] = Array.from(page.matchAll(/^```js\r?\n(.*?)^```/gms), ([, code]) => code!);

await t.test('the examples in "Writing tools" work as printed', async (t) => {
  const { hub, caller } = await startWithModules(t, { 'count_words.js': toolModule! });
  const counted = await hub.cli(['call', 'count_words', 'text=three small words']);
  t.same(JSON.parse(counted.stdout), { words: 3 });

  await caller.request('subscribe', { events: ['tool_registered'] });
  const code = provider!.replace(':5005', `:${hub.port}`);
  const options = { cwd: packagePath('.'), env: cleanEnvironment() };
  const script = spawn(process.execPath, ['--input-type=module', '--eval', code], options);
  t.teardown(() => script.kill());
  await caller.next('tool_registered');
  fits(t, (await hub.cli(['call', 'shout', 'text=hello'])).stdout, containing('HELLO'));
});
