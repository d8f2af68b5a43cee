import { readFileSync, writeFileSync } from 'node:fs';
import { readConfig } from '../../src/home/config-file.js';
import { locateHome } from '../../src/home/home.js';
import { serverEntries } from '../../src/home/servers/read-entries.js';
import { temporaryFolder, type Scope } from './hub.js';

/** A home folder whose config.json a test writes and reads back, with no hub. */
export function configHome(scope: Scope) {
  const home = locateHome(temporaryFolder(scope));
  const write = (config: object | string) =>
    writeFileSync(home.config, typeof config === 'string' ? config : JSON.stringify(config, null, 2));
  const entries = (): any[] => serverEntries(readConfig(home.config) ?? {}, home);
  const read = (config: object | string) => (write(config), entries());
  return {
    home,
    write,
    entries,
    read,
    text: () => readFileSync(home.config, 'utf8'),
    /** The one entry of a file that has no other. */
    entry: (written: unknown) => read({ mcpServers: { one: written } })[0],
  };
}
