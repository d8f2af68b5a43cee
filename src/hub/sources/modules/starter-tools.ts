import { copyFileSync, existsSync, mkdirSync, readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeFile, renameFile } from '../../../base/files/held.js';
import { packagePath } from '../../../base/package.js';
import type { Description } from './frames.js';

/**
 * Makes the folder whole or not at all, and leaves one that exists as it is, even if empty.
 * Returns each new file's path with what the build found it to export.
 */
export function installStarterTools(folder: string): [string, Description][] {
  if (existsSync(folder)) return [];
  const draft = `${folder}.${process.pid}.tmp`;
  const found = JSON.parse(readFileSync(packagePath('dist/starter-tools.json'), 'utf8')) as [
    string,
    Description,
  ][];
  mkdirSync(draft, { recursive: true });
  try {
    // Not by cpSync: on Windows, in Node 22 and 24, a path that is not ASCII makes it end the process.
    for (const [name] of found) copyFileSync(packagePath(`config/tools/${name}`), join(draft, name));
    renameFile(draft, folder);
  } catch (error) {
    for (const [name] of found) removeFile(join(draft, name));
    rmdirSync(draft);
    throw error;
  }
  return found.map(([fileName, description]) => [join(folder, fileName), description]);
}
