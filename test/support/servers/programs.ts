// Config entries for the servers that are programs.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { packagePath } from '../../../src/base/package.js';
import { cleanEnvironment, temporaryFolder, type Scope } from '../hub.js';
import { isRunning } from '../processes.js';
import { eventually } from '../wait.js';
import type { StdioOptions } from './mock-stdio.js';

export const MOCK_STDIO = fileURLToPath(new URL('mock-stdio.js', import.meta.url));
export const SDK_SERVER = fileURLToPath(new URL('sdk-server.js', import.meta.url));

export function realServer(name: 'everything' | 'filesystem' | 'memory') {
  return packagePath(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
}

export const nodeEntry = (...args: string[]) => ({ command: process.execPath, args });

/** The mock server as a child of the hub. */
export class MockProgram {
  readonly folder: string;

  constructor(scope: Scope, options: StdioOptions = {}) {
    this.folder = temporaryFolder(scope);
    this.behave(options);
  }

  entry({ env, ...fields }: Record<string, any> = {}) {
    return { ...nodeEntry(MOCK_STDIO), cwd: this.folder, env: { MOCK: 'm', ...env }, ...fields };
  }

  /** From its next start on. */
  behave(options: StdioOptions) {
    writeFileSync(join(this.folder, 'm.json'), JSON.stringify(options));
  }

  /** Ends the wait that the option `waitFor: 'go'` causes. */
  release() {
    writeFileSync(join(this.folder, 'go'), '');
  }

  /** Of every process that it has ever started as. */
  get pids() {
    const file = join(this.folder, 'm.pids');
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean).map(Number) : [];
  }

  get livePids() {
    return this.pids.filter(isRunning);
  }
}

/** Runs a program that serves HTTP, on loopback. */
export async function serveProgram(scope: Scope, args: string[], port = 0) {
  const preload = new URL('loopback-preload.js', import.meta.url).href;
  const child = spawn(process.execPath, ['--import', preload, ...args], {
    env: cleanEnvironment({ PORT: String(port) }),
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = new Promise((resolve) => child.on('exit', resolve));
  const stop = () => (child.kill('SIGKILL'), exited);
  scope.teardown(stop);
  let output = '';
  child.stderr.on('data', (chunk) => (output += chunk));
  const bound = Number(
    await eventually(() => /loopback port (\d+)\./.exec(output)?.[1], 'the server to listen'),
  );
  return { port: bound, origin: `http://127.0.0.1:${bound}`, stop };
}
