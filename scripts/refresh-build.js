// SillyTavern updates a plugin with "git pull" alone. This does the rest, with nothing but Node's own modules.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { sourceStamp, STAMP_FILE } from './source-stamp.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'));

export function isBuildCurrent() {
  return existsSync(STAMP_FILE) && readFileSync(STAMP_FILE, 'utf8') === sourceStamp();
}

function areDependenciesCurrent() {
  return Object.entries(readJson('package-lock.json').packages).every(([folder, locked]) => {
    if (folder === '' || locked.dev) return true;
    if (!existsSync(join(root, folder, 'package.json'))) return locked.optional || locked.devOptional;
    return readJson(folder, 'package.json').version === locked.version;
  });
}

export async function refreshBuild() {
  const options = { cwd: root, stdio: ['ignore', 'inherit', 'inherit'] };
  // npm builds as its last step. It needs a shell on Windows, and --no-save keeps the next pull free of conflicts.
  const child = areDependenciesCurrent()
    ? spawn(process.execPath, ['scripts/build.js'], options)
    : spawn('npm install --no-save --no-audit --no-fund', { ...options, shell: true });
  await once(child, 'exit');
  if (!isBuildCurrent()) throw new Error("the build failed; SillyTavern's console shows why");
}
