import { spawn } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BIN, cleanEnvironment, temporaryFolder, type Scope } from '../../support/hub.js';
import { ECHO_SCHEMA } from '../payloads.js';
import type { Run } from '../table.js';
import { launch, stopWith, TOKEN } from './launch.js';

export interface HomeContents {
  mcpServers?: Record<string, object>;
  /** Names of echo modules, in place of the starter tools. */
  modules?: string[];
}

export function makeHome(scope: Scope, { mcpServers = {}, modules }: HomeContents = {}) {
  const home = temporaryFolder(scope);
  writeFileSync(join(home, 'config.json'), JSON.stringify({ mcpServers }), { mode: 0o600 });
  writeFileSync(join(home, 'token'), TOKEN, { mode: 0o600 });
  if (modules) mkdirSync(join(home, 'tools'));
  for (const name of modules ?? []) {
    const source = `export default { name: '${name}', schema: ${JSON.stringify(ECHO_SCHEMA)}, execute: (args) => args };`;
    writeFileSync(join(home, 'tools', `${name}.js`), source);
  }
  return home;
}

export const hubEnvironment = (home: string) => ({ MCP_HUB_HOME: home });

/** On default settings, but for `flags`. A row that starts several hubs keeps the last one's profile. */
export async function startHub(run: Run, home = makeHome(run), flags: string[] = []) {
  const profiles = run.profile && temporaryFolder(run);
  const nodeFlags = profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : [];
  // Arranged first, so that it runs once the hub has exited.
  run.teardown(() => {
    const name = profiles && readdirSync(profiles).find((file) => file.includes(`.${pid}.0.`));
    if (name) copyFileSync(join(profiles, name), `${run.profile}.cpuprofile`);
  });
  let pid = 0;
  const args = (port: string) => [...nodeFlags, BIN, 'start', '--port', port, ...flags];
  const hub = await launch(run, args, hubEnvironment(home));
  pid = hub.pid;
  return hub;
}

/** A command that runs until it is stopped, such as `stdio`. */
export function startCommand(scope: Scope, home: string, args: string[]) {
  const child = spawn(process.execPath, [BIN, ...args], { env: cleanEnvironment(hubEnvironment(home)) });
  stopWith(scope, child);
  return child;
}
