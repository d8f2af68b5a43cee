import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);
const ROOT = dirname(require.resolve('#package'));

/** The absolute path of a file that ships with mcp-hub, such as `bin/mcp-hub.js`. */
export function packagePath(relativePath: string): string {
  return join(ROOT, relativePath);
}

const manifest = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };

export const VERSION: string = manifest.version;
