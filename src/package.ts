import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The absolute path of a file that ships with mcp-hub, such as `dist/cli.js`. */
export function packagePath(relativePath: string): string {
  return fileURLToPath(new URL(relativePath, import.meta.resolve('#package')));
}

const manifest = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };

export const VERSION: string = manifest.version;
