// Runs the browser tests two at a time. Arguments narrow them to the files whose names contain one.
import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import spawn from 'cross-spawn';
import { packagePath } from '../../src/base/package.js';

const folder = packagePath('test/browser');

if (!existsSync(`${folder}/node_modules/sillytavern`)) {
  console.log('Installing SillyTavern and Playwright for the browser tests (about 430 MB)…');
  const install = spawn.sync('npm', ['ci', '--no-audit', '--no-fund'], { cwd: folder, stdio: 'inherit' });
  if (install.status !== 0) process.exit(1);
}

const wanted = process.argv.slice(2);
const names = readdirSync(folder)
  .filter((name) => name.endsWith('.browser.ts'))
  .filter((name) => wanted.length === 0 || wanted.some((part) => name.includes(part)))
  .sort();
if (names.length === 0) {
  console.error(`No file in test/browser matches ${wanted.join(' or ')}. Give part of a file's name.`);
  process.exit(2);
}

const env = { TAP_TIMEOUT: '900', ...process.env };
const failed: string[] = [];

function run(name: string) {
  const compiled = packagePath(`build/test/browser/${name.replace(/\.ts$/, '.js')}`);
  return new Promise<void>((resolve) =>
    execFile(
      process.execPath,
      ['--enable-source-maps', compiled],
      { env, maxBuffer: Infinity },
      (error, ...output) => {
        console.log(`\n# ${name}\n${output.join('')}`);
        if (error) failed.push(name);
        resolve();
      },
    ),
  );
}

// The first runs alone, since SillyTavern's first start fills a cache that all share.
const waiting = [...names];
await run(waiting.shift()!);
const lane = async () => {
  while (waiting.length > 0) await run(waiting.shift()!);
};
await Promise.all([lane(), lane()]);

console.log(`\n${names.length - failed.length} of ${names.length} browser test files passed.`);
if (failed.length > 0) console.error(`Failed: ${failed.join(', ')}`);
process.exitCode = failed.length > 0 ? 1 : 0;
