// Runs dist/cli.cjs with the compiled code that the build saved, which Node 20 cannot do by itself.
// V8 ignores that code if another version of Node made it.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';

const filename = fileURLToPath(new URL('cli.cjs', import.meta.url));
const script = new Script(readFileSync(filename, 'utf8'), {
  filename,
  cachedData: readFileSync(`${filename}.cache`),
});
const run = script.runInThisContext() as (require: NodeJS.Require, importMetaUrl: string) => void;
run(createRequire(filename), import.meta.url);
