import { cpSync, existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../base/package.js';
import type { Description } from './frames.js';

/**
 * Makes the folder whole or not at all, and leaves one that exists as it is, even if empty.
 * Returns each new file's path with what the build found it to export.
 */
export function installStarterTools(folder: string): [string, Description][] {
  if (existsSync(folder)) return [];
  const draft = `${folder}.${process.pid}.tmp`;
  try {
    cpSync(packagePath('config/tools'), draft, { recursive: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  const found = JSON.parse(readFileSync(packagePath('dist/starter-tools.json'), 'utf8')) as [
    string,
    Description,
  ][];
  return found.map(([fileName, description]) => [join(folder, fileName), description]);
}
