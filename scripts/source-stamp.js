// A digest of all that goes into dist/. The build records it, so that the plugin can tell a stale build.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));

export const STAMP_FILE = join(root, 'dist', 'source-stamp');

const codeIn = (folder) =>
  readdirSync(join(root, folder), { recursive: true })
    .filter((path) => /\.([jt]s|tsx)$/.test(path))
    .map((path) => `${folder}/${path.replaceAll('\\', '/')}`)
    .sort();

export function sourceStamp() {
  const sources = ['src', 'scripts', 'config/tools'].flatMap(codeIn);
  const hash = createHash('sha256');
  for (const path of ['package.json', 'package-lock.json', 'tsconfig.json', ...sources]) {
    hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest('hex');
}
