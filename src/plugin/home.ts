import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { packagePath } from '../base/package.js';
import { hostAlias } from '../base/platform/environment.js';
import { locateHome, type Home } from '../home/home.js';

export interface Placement {
  readonly home: Home;
  /** The environment to start the hub with. */
  readonly env: NodeJS.ProcessEnv;
  /** Lines for the console, on where the hub keeps its files and how to run its commands. */
  readonly notes: readonly string[];
}

const HOME_NOT_KEPT =
  "Replacing this container would lose the hub's settings. Set MCP_HUB_HOME to a folder in a volume.";

/** Kubernetes leaves no mark among a container's files. */
const isInContainer = (): boolean => Boolean(hostAlias() ?? process.env.KUBERNETES_SERVICE_HOST);

/**
 * A container's user folder goes when the container is replaced. SillyTavern's image keeps `config/` in a volume,
 * and neither serves it nor puts it into backups, as it does with users' folders in `data/`.
 */
export function placeHub(): Placement {
  const command = `node "${packagePath('bin/mcp-hub.js')}"`;
  const howToType = 'Where a message names the command mcp-hub, type:';
  const usual = { home: locateHome(undefined), env: process.env, notes: [`${howToType} ${command}`] };
  if (process.env.MCP_HUB_HOME || !isInContainer()) return usual;
  // SillyTavern works in its own folder.
  const volume = resolve('config');
  if (!existsSync(volume)) return { ...usual, notes: [...usual.notes, HOME_NOT_KEPT] };

  const home = locateHome(join(volume, 'mcp-hub'));
  return {
    home,
    // npx keeps servers under HOME, and some servers keep their data beside themselves.
    // "npm start" would pass on its own cache.
    env: { ...process.env, HOME: home.folder, npm_config_cache: undefined },
    notes: [
      `In this container the hub keeps everything in ${home.folder}. Keep ${volume} in a volume.`,
      `${howToType} MCP_HUB_HOME="${home.folder}" ${command}`,
    ],
  };
}
