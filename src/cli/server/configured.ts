// What can be said of the servers from config.json alone.
import { readConfig } from '../../home/config-file.js';
import type { Home } from '../../home/home.js';
import { expectedTransport, serverNotFound, type ServerEntry } from '../../home/servers/entry.js';
import { planLaunch } from '../../home/servers/launch.js';
import { serverEntries } from '../../home/servers/read-entries.js';
import type { ServerReport } from './report.js';

export const configuredServers = (home: Home): ServerEntry[] =>
  serverEntries(readConfig(home.config) ?? {}, home);

export function configuredServer(home: Home, name: string): ServerEntry {
  const entries = configuredServers(home);
  const entry = entries.find((candidate) => candidate.name === name);
  if (entry) return entry;
  throw serverNotFound(
    name,
    entries.map((other) => other.name),
  );
}

/** Checks the entry and looks for its program. Starts nothing. */
export function reportWithoutHub(entry: ServerEntry, home: Home): ServerReport {
  const { name, disabled, warnings, setup } = entry;
  const connection = 'connection' in setup ? setup.connection : undefined;
  const known = { transport: expectedTransport(entry), toolCount: 0, warnings };
  if (disabled) return { name, state: 'disabled', ...known };
  const plan = connection?.transport === 'stdio' ? planLaunch(connection, home) : setup;
  return 'problem' in plan
    ? { name, state: 'failed', cause: plan.problem, ...known }
    : { name, state: 'stopped', ...known };
}
