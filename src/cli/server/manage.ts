import { withEditLock } from '../../home/edit-lock.js';
import { locateHome } from '../../home/home.js';
import { removeServer, setServerEnabled } from '../../home/servers/edits.js';
import { EXIT_FAILED } from '../command-error.js';
import { ifHubRuns, withHub } from '../connect.js';
import type { ClientOptions, LocalOptions } from '../options.js';
import { print, printJson } from '../output.js';
import { outcomeFor, serversOf, whenStarted } from './wait.js';
import { isUsable, printReport, serverCommand, type ServerReport } from './report.js';

async function setEnabled(name: string, enabled: boolean, options: LocalOptions): Promise<void> {
  const home = locateHome(options.home);
  await withEditLock(home.config, () => setServerEnabled(home, name, enabled));
  if (enabled && !options.json) print(`Switched on "${name}".`);
  const [report] = (await outcomeFor([name], home, options)).reports;
  printReport(report!, options);
}

export const enable = (name: string, options: LocalOptions): Promise<void> => setEnabled(name, true, options);

export const disable = (name: string, options: LocalOptions): Promise<void> =>
  setEnabled(name, false, options);

export async function remove(name: string, options: LocalOptions): Promise<void> {
  const home = locateHome(options.home);
  const keptIn = await withEditLock(home.config, () => removeServer(home, name));
  const restoring = keptIn.map((path) => `\n  ${serverCommand('import', path, options)}`).join('');
  if (options.json) printJson({ name, keptIn });
  else print(`Removed "${name}". To bring it back, run:${restoring}`);
  // Listing makes a running hub take up the edit before this command ends.
  await ifHubRuns(options, (client) => serversOf(client).list());
}

export function restartInHub(name: string, options: ClientOptions): Promise<ServerReport> {
  return withHub(options, async (client) => {
    // Listing makes the hub take up an edit that was saved an instant ago.
    await serversOf(client).list();
    await client.request('restart_server', { name });
    return (await whenStarted(serversOf(client), [name]))[0]!;
  });
}

/** Fails the command unless the server can be used. */
export function finishWith(report: ServerReport, options: ClientOptions): void {
  printReport(report, options);
  if (!isUsable(report)) process.exitCode = EXIT_FAILED;
}

export async function restart(name: string, options: ClientOptions): Promise<void> {
  const report = await restartInHub(name, options);
  finishWith(report, options);
  if (report.state === 'disabled') console.error(`To use it, run: ${serverCommand('enable', name, options)}`);
}
