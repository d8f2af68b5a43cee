// An editor's config file belongs to a project folder, which its entries take for granted.
import { basename, dirname } from 'node:path';
import { readTemplate } from '../../home/servers/template.js';
import { needsFolder } from './entry-from-words.js';

export function projectFolderOf(path: string): string | undefined {
  if (['.vscode', '.cursor', '.roo', '.gemini'].includes(basename(dirname(path))))
    return dirname(dirname(path));
  return basename(path) === '.mcp.json' ? dirname(path) : undefined;
}

/** The entry as it works from anywhere. */
export function outsideProject(name: string, written: unknown, folder: string): object {
  const entry = JSON.parse(JSON.stringify(written), (_key, value: unknown) =>
    typeof value === 'string' ? value.replaceAll('${workspaceFolder}', () => folder) : value,
  ) as object;
  const { connection } = readTemplate({ name, entry });
  if (connection.transport !== 'stdio' || connection.cwd !== undefined) return entry;
  return needsFolder([connection.command, ...connection.args], folder) ? { ...entry, cwd: folder } : entry;
}
