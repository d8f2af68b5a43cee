import { spawn, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cleanEnvironment, temporaryFolder, type Scope } from '../../support/hub.js';
import { freePort } from '../../support/ports.js';
import { eventually } from '../../support/wait.js';

export const TOKEN = randomUUID();
export const AUTHORIZATION = { authorization: `Bearer ${TOKEN}` };

export interface Program {
  pid: number;
  port: number;
}

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** An entry for `mcpServers`. */
export const echoServer = (sampleTools = 0) => ({
  command: process.execPath,
  args: [beside('echo-server-process.js'), String(sampleTools)],
});

export function stopWith(scope: Scope, child: ChildProcess) {
  const exited = once(child, 'exit');
  scope.teardown(async () => {
    child.kill();
    const lastResort = setTimeout(() => child.kill('SIGKILL'), 10_000);
    await exited;
    clearTimeout(lastResort);
  });
}

async function isListening(port: number) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Runs Node with its output going to a file, and resolves once it listens. */
export async function launch(
  scope: Scope,
  argsFor: (port: string) => string[],
  env: NodeJS.ProcessEnv = {},
): Promise<Program> {
  const port = await freePort();
  const logPath = join(temporaryFolder(scope), 'log');
  const log = openSync(logPath, 'w');
  // Its input stays open, since supergateway stops when that ends.
  const child = spawn(process.execPath, argsFor(String(port)), {
    env: cleanEnvironment(env),
    stdio: ['pipe', log, log],
  });
  closeSync(log);
  stopWith(scope, child);
  await eventually(() => {
    if (child.exitCode !== null) throw new Error(`A program did not start: ${readFileSync(logPath, 'utf8')}`);
    return isListening(port);
  }, 'a program to listen');
  return { pid: child.pid!, port };
}

export const startBaseline = (scope: Scope) => launch(scope, (port) => [beside('baseline-process.js'), port]);
