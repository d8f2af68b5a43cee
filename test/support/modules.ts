import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { renameFile } from '../../src/base/files/held.js';
import { startHub, temporaryFolder, type HubOptions, type Scope } from './hub.js';

export type Files = Record<string, string>;

/** Paths are relative to `folder`. Each file appears whole. */
export function writeFiles(folder: string, files: Files) {
  for (const [name, text] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(`${path}.draft`, text);
    renameFile(`${path}.draft`, path);
  }
}

/** A CommonJS tool module. `execute` is a function's source. */
export function moduleSource(name: string, execute: string, preamble = '') {
  return `${preamble}\nmodule.exports = { name: '${name}', schema: {}, execute: ${execute} };\n`;
}

/** A hub whose tools folder holds just these files, and a guest that hears no broadcasts. */
export async function startWithModules(scope: Scope, files: Files, options: HubOptions = {}) {
  const home = temporaryFolder(scope);
  const folder = join(home, 'tools');
  mkdirSync(folder);
  writeFiles(folder, files);
  const hub = await startHub(scope, { ...options, home });
  return { hub, folder, caller: await hub.guest([]) };
}
