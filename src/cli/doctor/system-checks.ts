import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { VERSION } from '../../base/package.js';
import { shellWord } from '../../base/platform/shell-word.js';
import type { Home } from '../../home/home.js';
import type { Config } from '../../home/schema.js';
import type { Settings } from '../../home/settings.js';
import type { HubStatus } from '../../protocol/messages.js';

export interface Finding {
  readonly check: 'node' | 'config' | 'files' | 'hub' | 'engine' | 'port' | 'server';
  readonly verdict: 'ok' | 'note' | 'problem';
  readonly summary: string;
  /** The cause, and how to mend it. */
  readonly details?: readonly string[];
}

/** bin/mcp-hub.js has refused one that is too old. */
export const NODE_FINDING: Finding = {
  check: 'node',
  verdict: 'ok',
  summary: `Node.js ${process.versions.node}`,
};

export function checkFiles(home: Home): Finding[] {
  if (!existsSync(home.folder)) return [];
  try {
    accessSync(home.folder, constants.W_OK);
  } catch {
    const details = ['Give your user that right, or choose another folder with --home.'];
    return [{ check: 'files', verdict: 'problem', summary: `You may not write to ${home.folder}`, details }];
  }
  // Windows has no such modes, and a closed folder protects whatever is in it.
  const isOpen = (path: string, bits: number): boolean =>
    existsSync(path) && (statSync(path).mode & bits) !== 0;
  if (process.platform === 'win32' || !isOpen(home.folder, 0o011)) return [];
  return [home.config, home.token]
    .filter((path) => isOpen(path, 0o066))
    .map((path) => ({
      check: 'files',
      verdict: 'note',
      summary: `Other users of this computer can open ${path}`,
      details: [`It may hold secrets. Run: chmod 600 ${shellWord(path)}`],
    }));
}

export function engineFinding(name: HubStatus['engine'], wanted: Settings['engine']): Finding {
  const summary = name === 'uws' ? 'Engine: uws (uWebSockets.js)' : 'Engine: node (portable)';
  const why = 'uWebSockets.js is not in use here. Everything works, only more slowly under heavy load.';
  return { check: 'engine', verdict: 'ok', summary, details: name === 'node' && !wanted ? [why] : undefined };
}

export function checkRunningHub(status: HubStatus, { port: wanted, engine }: Config): Finding[] {
  const hub: Finding =
    status.version === VERSION
      ? { check: 'hub', verdict: 'ok', summary: `The hub is running, version ${VERSION}.` }
      : {
          check: 'hub',
          verdict: 'note',
          summary: `The running hub is version ${status.version}, but ${VERSION} is installed.`,
          details: ['Stop the hub and start it again.'],
        };
  const summary = `It listens on ${status.host}, port ${status.port}.`;
  const isElsewhere = wanted && !status.locked.port && wanted !== status.port;
  const details = [`config.json asks for port ${wanted}, which the hub could not use. Its log says why.`];
  const port: Finding = isElsewhere
    ? { check: 'port', verdict: 'problem', summary, details }
    : { check: 'port', verdict: 'ok', summary };
  return [hub, engineFinding(status.engine, engine), port];
}
