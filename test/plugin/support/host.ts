import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type WebSocket from 'ws';
import { packagePath } from '../../../src/base/package.js';
import { Program } from '../../install/programs.js';
import { temporaryFolder, type Scope } from '../../support/hub.js';
import { Peer } from '../../support/peer.js';

export interface HostOptions {
  /** Default: a new folder. A `config.json` that picks a free port is put there if it has none. */
  home?: string;
  /** The plugin's folder. Default: this checkout. */
  folder?: string;
  /** SillyTavern's folder. */
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** A small stand-in for SillyTavern with the plugin loaded. The real one is in test/browser. */
export async function startHost(scope: Scope, options: HostOptions = {}) {
  const { home = temporaryFolder(scope), folder = packagePath('.') } = options;
  if (!existsSync(join(home, 'config.json'))) writeFileSync(join(home, 'config.json'), '{ "port": 0 }');
  const { main } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const program = new Program(
    [process.execPath, packagePath('build/test/plugin/support/host-program.js'), join(folder, main)],
    { cwd: options.cwd, env: { MCP_HUB_HOME: home, ...options.env } },
  );
  const quit = () => (program.process.stdin!.end(), program.exited);
  scope.teardown(quit);
  const port = Number((await program.printed(/Host on port (\d+)\./))[1]);
  const base = `127.0.0.1:${port}/api/plugins/mcp-hub`;

  const read = (name: string) => readFileSync(join(home, name), 'utf8').trim();
  const status = async (): Promise<any> => (await fetch(`http://${base}/status`)).json();
  const dial = (protocols: string[] = [], clientOptions: WebSocket.ClientOptions = {}) => {
    const peer = new Peer(`ws://${base}/ws`, protocols, clientOptions);
    scope.teardown(() => peer.socket.terminate());
    return peer;
  };
  const member = async () => {
    const peer = dial(['mcp-hub', `bearer.${read('token')}`]);
    await peer.next('welcome');
    return peer;
  };
  return { program, home, port, base, quit, read, status, dial, member };
}
