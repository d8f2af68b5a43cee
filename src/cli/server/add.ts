import { withEditLock } from '../../home/edit-lock.js';
import { locateHome, prepareHome } from '../../home/home.js';
import { addServers } from '../../home/servers/edits.js';
import { CommandError } from '../command-error.js';
import { print, printJson } from '../output.js';
import { configuredServer } from './configured.js';
import { newEntry, type AddOptions } from './entry-from-words.js';
import { outcomeFor } from './wait.js';
import { printReport, serverCommand, START_THE_HUB } from './report.js';

export async function add(name: string, words: readonly string[], options: AddOptions): Promise<void> {
  const entry = newEntry(name, words, options);
  const home = locateHome(options.home);
  await prepareHome(home);
  await withEditLock(home.config, () => addServers(home, new Map([[name, entry]])));
  if (!options.json) print(`Added "${name}" to ${home.config}`);

  const { isHubRunning, reports } = await outcomeFor([name], home, options);
  let report = reports[0]!;
  if (report.state === 'stopped' && options.wait !== false)
    report = await (await import('../embedded/try-server.js')).tryOnce(configuredServer(home, name), home);
  if (options.json) printJson({ ...report, isHubRunning });
  else printReport(report, options);

  if (report.state === 'failed' || report.state === 'retrying') {
    const remove = serverCommand('remove', name, options);
    throw new CommandError(`The entry is saved. Correct it in config.json, or take it out with: ${remove}`);
  }
  if (!isHubRunning) console.error(START_THE_HUB);
}
