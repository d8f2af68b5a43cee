// Version 1 kept one sign-in for each URL, and did not record which entry had made it.
import { hash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { removeFile } from '../../../../base/files/held.js';
import { recordOf } from '../../../../base/json/values.js';
import { readConfig } from '../../../../home/config-file.js';
import type { Home } from '../../../../home/home.js';
import { readText } from '../../../../home/private-file.js';
import { fieldOf } from '../../../../home/servers/keys.js';
import { parsePastedServers } from '../../../../home/servers/pasted.js';
import { serverEntries } from '../../../../home/servers/read-entries.js';
import type { WrittenServer } from '../../../../home/servers/entry.js';
import { readSignIn, SignInFile, signInsFolder } from './store.js';

const VERSION_1_FILE = /^[\da-f]{32}\.json$/;

const filesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
const version1FileOf = (url: string): string => `${hash('sha256', url).slice(0, 32)}.json`;

function removedServers(home: Home): WrittenServer[] {
  const folder = join(home.folder, 'removed-servers');
  return filesIn(folder).flatMap((file) => {
    try {
      const { entries } = parsePastedServers(readText(join(folder, file)) ?? '');
      return Array.from(entries, ([name, entry]) => ({ name, entry }));
    } catch {
      // What cannot be imported again needs no sign-in.
      return [];
    }
  });
}

/** For a faulty entry, whose URL is known only as it is written. */
function mayPointAt(host: string, entry: unknown): boolean {
  return Object.entries(recordOf(entry)).some(
    ([key, url]) =>
      /url$/i.test(fieldOf(key) ?? '') &&
      typeof url === 'string' &&
      (url.toLowerCase().includes(host) || url.includes('${')),
  );
}

/** The entries that may have made this sign-in, by name, each with its URL unless it is faulty. */
function possibleOwners(
  file: string,
  host: string,
  servers: readonly WrittenServer[],
  home: Home,
): Map<string, string | undefined> {
  const owners = new Map<string, string | undefined>();
  serverEntries({ servers: [...servers] }, home).forEach(({ name, setup }, index) => {
    if ('problem' in setup) {
      if (!owners.has(name) && mayPointAt(host, servers[index]!.entry)) owners.set(name, undefined);
    } else if ('url' in setup.connection && version1FileOf(setup.connection.url) === file) {
      owners.set(name, setup.connection.url);
    }
  });
  return owners;
}

/** Gives each old sign-in to the only entry, configured or removed, that can own it. Deletes the others. */
export function migrateSignIns(home: Home): void {
  const folder = signInsFolder(home);
  const files = filesIn(folder).filter((file) => VERSION_1_FILE.test(file));
  const config = files.length > 0 && readConfig(home.config);
  if (!config) return;
  const servers = [...(config.servers ?? []), ...removedServers(home)];
  for (const file of files) {
    const stored = readSignIn(join(folder, file));
    const [owner, rival] = possibleOwners(file, stored.host ?? '', servers, home);
    if (owner && !rival) {
      const [name, url] = owner;
      // It waits until the entry has been mended.
      if (url === undefined) continue;
      const own = new SignInFile(home, name, url);
      if (!own.read().grant) own.update(stored);
    }
    removeFile(join(folder, file));
  }
}
