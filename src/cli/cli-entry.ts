// Runs dist/cli.cjs with the compiled code that the build saved, which Node 20 cannot do by itself.
// V8 ignores that code if another version of Node made it.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import type * as Commands from './main.js';

const filename = fileURLToPath(new URL('cli.cjs', import.meta.url));
// The build sees to it that the script is ASCII. Read this way, it stays off the heap.
const script = new Script(readFileSync(filename, 'latin1'), {
  filename,
  cachedData: readFileSync(`${filename}.cache`),
});
const load = script.runInThisContext() as (require: NodeJS.Require, url: string) => typeof Commands;
void load(createRequire(filename), import.meta.url).run();
