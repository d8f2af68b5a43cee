import { cpSync, existsSync, renameSync, rmSync } from 'node:fs';
import { packagePath } from '../../package.js';

/** Makes the folder whole or not at all, and leaves one that exists as it is, even if empty. */
export function installStarterTools(folder: string): void {
  if (existsSync(folder)) return;
  const draft = `${folder}.${process.pid}.tmp`;
  try {
    cpSync(packagePath('config/tools'), draft, { recursive: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
