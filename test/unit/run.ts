// Runs the tests that start no process and open no socket. Their imports tell which those are.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { packagePath } from '../../src/base/package.js';

const TESTS = packagePath('build/test');
const REACHES_OUT = /^(node:(child_process|net|https?)|cross-spawn|ws)$/;
/** Name a file so if its property tests take seconds. `npm test` still runs it. */
const LONG = /-properties\.test\.js$/;
/** The file that starts hubs also makes temporary folders, which alone are cheap. */
const ONLY_A_FOLDER = '{ temporaryFolder }';

/** Follows imports through the tests' own files. What a test imports from src/ is what it tests. */
function reachesOut(file: string, seen = new Set<string>()): boolean {
  if (seen.has(file) || !file.startsWith(TESTS)) return false;
  seen.add(file);
  const imports = readFileSync(file, 'utf8').matchAll(/^import ([^;]+) from "(.+)";/gm);
  return [...imports].some(([, names, source]) =>
    source!.startsWith('.')
      ? names !== ONLY_A_FOLDER && reachesOut(join(dirname(file), source!), seen)
      : REACHES_OUT.test(source!),
  );
}

const names = readdirSync(TESTS, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.test.js') && !LONG.test(name) && !reachesOut(join(TESTS, name)))
  .sort();
const waiting = [...names];
const failed: string[] = [];

// Tap's own runner would add most of a second to each file.
async function runWaiting() {
  for (let name; (name = waiting.shift());) {
    const start = performance.now();
    try {
      await promisify(execFile)(process.execPath, [join(TESTS, name)], { maxBuffer: Infinity });
      console.log(`ok ${name} (${Math.round(performance.now() - start)} ms)`);
    } catch (error: any) {
      failed.push(name);
      console.log(`not ok ${name}\n${error.stdout.replace(/^\s*ok .*\n/gm, '')}${error.stderr}`);
    }
  }
}

await Promise.all(Array.from({ length: availableParallelism() }, runWaiting));
console.log(`\n${names.length - failed.length} of ${names.length} unit test files passed.`);
process.exitCode = failed.length > 0 || names.length === 0 ? 1 : 0;
