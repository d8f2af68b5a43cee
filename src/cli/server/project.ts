// A client's config file belongs to a folder, which its entries take for granted.
import { basename, dirname, resolve } from 'node:path';
import { isRelativePath } from '../../home/servers/pasted.js';
import { readTemplate } from '../../home/servers/template.js';
import { needsFolder } from './entry-from-words.js';

/** The end of the path of a file that a client keeps in a project's folder. */
const PROJECT_FILE =
  /[\\/](\.mcp\.json|opencode\.jsonc?|\.(vscode|cursor|roo|gemini|zed|claude|opencode|kilocode|amazonq|kiro[\\/]settings)[\\/][^\\/]+)$/;

function withFullPaths(entry: object, folder: string): object {
  const fields = Object.entries(entry).map(([key, value]: [string, unknown]) => [
    key,
    isRelativePath(key, value) ? resolve(folder, value) : value,
  ]);
  return Object.fromEntries(fields) as object;
}

/** An entry of the file at `path`, as it works from anywhere. */
export function outsideProject(name: string, written: object, path: string): object {
  // The hub's own copy of an entry, whose paths start at the home folder as they always did.
  if (basename(dirname(path)) === 'removed-servers') return written;
  if (!PROJECT_FILE.test(path)) return withFullPaths(written, dirname(path));
  const folder = resolve(path.replace(PROJECT_FILE, '/'));
  const filledIn = JSON.parse(JSON.stringify(written), (_key, value: unknown) =>
    typeof value === 'string' ? value.replaceAll('${workspaceFolder}', () => folder) : value,
  ) as object;
  const entry = withFullPaths(filledIn, folder);
  const { connection } = readTemplate({ name, entry });
  if (connection.transport !== 'stdio' || connection.cwd !== undefined) return entry;
  return needsFolder([connection.command, ...connection.args], folder) ? { ...entry, cwd: folder } : entry;
}
