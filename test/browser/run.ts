// Runs the browser tests one after another. Arguments narrow them to the files whose names contain one.
import { spawnSync } from 'node:child_process';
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
const failed = names.filter((name) => {
  console.log(`\n# ${name}`);
  const compiled = packagePath(`build/test/browser/${name.replace(/\.ts$/, '.js')}`);
  return (
    spawnSync(process.execPath, ['--enable-source-maps', compiled], { stdio: 'inherit', env }).status !== 0
  );
});

console.log(`\n${names.length - failed.length} of ${names.length} browser test files passed.`);
if (failed.length > 0) console.error(`Failed: ${failed.join(', ')}`);
process.exitCode = failed.length > 0 ? 1 : 0;
