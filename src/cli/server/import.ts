import { buffer } from 'node:stream/consumers';
import { isDeepStrictEqual } from 'node:util';
import { escapeToOneLine } from '../../base/text/escape-controls.js';
import { readConfig } from '../../home/config-file.js';
import { withEditLock } from '../../home/edit-lock.js';
import { locateHome, prepareHome, resolveUserPath } from '../../home/home.js';
import { readText } from '../../home/private-file.js';
import { addServers } from '../../home/servers/edits.js';
import { parsePastedServers, type PastedServers } from '../../home/servers/pasted.js';
import { CommandError, EXIT_FAILED, EXIT_USAGE } from '../command-error.js';
import type { LocalOptions } from '../options.js';
import { counted, print, printJson } from '../output.js';
import { outcomeFor } from './wait.js';
import { outsideProject } from './project.js';
import { printServerTable, START_THE_HUB } from './report.js';

async function readInput(): Promise<PastedServers> {
  const endOfInput = process.platform === 'win32' ? 'Ctrl+Z and Enter' : 'Ctrl+D';
  if (process.stdin.isTTY) console.error(`Paste the config, press Enter, and then ${endOfInput}.`);
  const bytes = await buffer(process.stdin);
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new CommandError('The input is not UTF-8 text. Save it with that encoding.', EXIT_USAGE);
  }
  return parsePastedServers(text, 'The input');
}

function readFile(path: string): PastedServers {
  const text = readText(path);
  if (text === undefined)
    throw new CommandError(`There is no file ${path}. Check the path, and put quotes around it.`, EXIT_USAGE);
  const pasted = parsePastedServers(text, path, true);
  for (const [name, entry] of pasted.entries)
    pasted.entries.set(name, outsideProject(name, entry as object, path));
  return pasted;
}

export async function importServers(file: string | undefined, options: LocalOptions): Promise<void> {
  const pasted = file === undefined || file === '-' ? await readInput() : readFile(resolveUserPath(file));
  const { entries, notes } = pasted;
  let { skipped } = pasted;
  const home = locateHome(options.home);
  await prepareHome(home);
  for (const { name, entry } of readConfig(home.config)?.servers ?? []) {
    if (!entries.has(name)) continue;
    const isSame = isDeepStrictEqual(entries.get(name), entry);
    entries.delete(name);
    if (isSame) notes.push(`${name}: it is already in config.json.`);
    else {
      notes.push(
        `Skipped: there is already a different server named "${name}". Remove that one, or rename this one.`,
      );
      skipped += 1;
    }
  }
  if (entries.size > 0) await withEditLock(home.config, () => addServers(home, entries));
  if (skipped > 0) process.exitCode = EXIT_FAILED;
  if (!options.json) print(`Added ${counted(entries.size, 'server')} to ${home.config}`);

  const { isHubRunning, reports } = await outcomeFor([...entries.keys()], home, options);
  if (options.json) return printJson({ servers: reports, notes, skipped, isHubRunning });
  const inTable = new Set(
    reports.flatMap(({ name, warnings }) => warnings.map((text) => `${name}: ${text}`)),
  );
  for (const note of notes) if (!inTable.has(note)) console.error(escapeToOneLine(note));
  if (reports.length === 0) return;
  print('');
  printServerTable(reports);
  if (!isHubRunning) console.error(`\n${START_THE_HUB}`);
}
