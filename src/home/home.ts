import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf } from '../base/errors.js';
import { packagePath } from '../base/package.js';
import { expandTilde } from '../base/platform/environment.js';
import { HubError } from '../protocol/errors.js';
import { withEditLock } from './edit-lock.js';
import { writePrivateFile } from './private-file.js';

/** The paths in the folder where the hub keeps everything. */
export interface Home {
  readonly folder: string;
  readonly config: string;
  readonly token: string;
  /** The hub's URL, for scripts. A killed hub leaves it behind, so the hub's own code asks running-hub.ts. */
  readonly address: string;
  /** Present once a browser has paired. */
  readonly paired: string;
  readonly tools: string;
  /** Where a server's program runs by default. Not `folder`, so that a file server given "." sees no secret. */
  readonly serverFiles: string;
}

/** Expands `~`, which Windows shells and config files leave as it is. */
export function resolveUserPath(path: string, base: string = '.'): string {
  return resolve(base, expandTilde(path));
}

export function locateHome(flag: string | undefined): Home {
  const folder = resolveUserPath(flag || process.env.MCP_HUB_HOME || '~/.mcp-hub');
  return {
    folder,
    config: join(folder, 'config.json'),
    token: join(folder, 'token'),
    address: join(folder, 'address'),
    paired: join(folder, 'paired'),
    tools: join(folder, 'tools'),
    serverFiles: join(folder, 'server-files'),
  };
}

/** Makes the folder and a commented `config.json`, where they are missing. */
export async function prepareHome(home: Home): Promise<void> {
  try {
    mkdirSync(home.folder, { recursive: true, mode: 0o700 });
  } catch (error) {
    const remedy = 'Choose a folder that you may write to, with --home.';
    throw new HubError('INVALID_CONFIG', `Could not make ${home.folder} (${messageOf(error)}). ${remedy}`);
  }
  if (existsSync(home.config)) return;
  // Another first command may be adding a server at this moment.
  await withEditLock(home.config, () => {
    if (existsSync(home.config)) return;
    writePrivateFile(home.config, readFileSync(packagePath('config/config.example.jsonc'), 'utf8'));
  });
}
