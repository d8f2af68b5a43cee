// Runs the real command in real processes.
import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import processOnSpawn from 'process-on-spawn';
import type WebSocket from 'ws';
import { packagePath } from '../../src/base/package.js';
import { Peer } from './peer.js';
import { eventually } from './wait.js';

// Tap would load its own code into every child, which slows the hub's start and changes how it takes signals.
processOnSpawn.removeAllListeners();

export const BIN = packagePath('bin/mcp-hub.js');

/** Tap's test object, or anything else that cleans up after itself. */
export interface Scope {
  teardown(cleanUp: () => unknown): void;
}

const loadsUws =
  spawnSync(process.execPath, ['-e', "require('uWebSockets.js')"], { cwd: packagePath('.') }).status === 0;

/** The engines that run here. With EXPECT_ENGINE=uws, a missing binary fails the tests instead of halving them. */
export const ENGINES = loadsUws || process.env.EXPECT_ENGINE === 'uws' ? ['uws', 'node'] : ['node'];

/** Without the developer's own hub settings, and without the loaders that tap gives its children. */
export function cleanEnvironment(extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^(MCP_HUB_|NODE_OPTIONS$|_?TAP)/.test(name));
  return { ...Object.fromEntries(kept), ...extra };
}

export function temporaryFolder(scope: Scope): string {
  const folder = mkdtempSync(join(tmpdir(), 'mcp-hub-test-'));
  // On Windows, a program that is still ending holds its folder.
  scope.teardown(() => rm(folder, { recursive: true, force: true, maxRetries: 15 }));
  return folder;
}

export interface RunOptions {
  env?: NodeJS.ProcessEnv;
  /** Written to stdin, which is then closed. */
  input?: string;
}

/** One `mcp-hub` command, running or ended. */
export class Command {
  stdout = '';
  stderr = '';
  readonly process: ChildProcess;
  /** The exit status, or null after a signal. */
  readonly exited: Promise<number | null>;

  constructor(args: string[], { env, input }: RunOptions = {}) {
    // On Windows every signal kills, so there a hub is stopped by closing this channel.
    const channel = process.platform === 'win32' && args[0] === 'start' ? (['ipc'] as const) : [];
    this.process = spawn(process.execPath, [BIN, ...args], {
      env: cleanEnvironment(env),
      stdio: ['pipe', 'pipe', 'pipe', ...channel],
    });
    this.process.stdout!.setEncoding('utf8').on('data', (text: string) => (this.stdout += text));
    this.process.stderr!.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    if (input !== undefined) this.process.stdin!.end(input);
    // Node emits no "close" after a disconnect.
    const outputRead = [this.process.stdout!, this.process.stderr!].map((stream) => once(stream, 'close'));
    this.exited = Promise.all([once(this.process, 'exit'), ...outputRead]).then(([[status]]) => status);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    if (signal === 'SIGTERM' && this.process.connected) this.process.disconnect();
    else this.process.kill(signal);
    return this.exited;
  }
}

export async function run(args: string[], options: RunOptions = {}) {
  const command = new Command(args, { input: '', ...options });
  const status = await command.exited;
  return { status, stdout: command.stdout, stderr: command.stderr };
}

export interface HubOptions extends RunOptions {
  engine?: string;
  /** Written to config.json, as it is if it is a string. */
  config?: object | string;
  /** Default: a new folder whose tools folder is empty, so that it gets no starter tools. */
  home?: string;
  /** Default: `--port 0`. */
  args?: string[];
}

export class TestHub extends Command {
  port = 0;
  private readonly peers: Peer[] = [];

  constructor(
    readonly home: string,
    { engine, args = ['--port', '0'], ...options }: HubOptions,
  ) {
    super(['start', '--home', home, ...(engine ? ['--engine', engine] : []), ...args], options);
  }

  get url() {
    return `ws://127.0.0.1:${this.port}`;
  }

  get httpUrl() {
    return `http://127.0.0.1:${this.port}`;
  }

  get token() {
    return readFileSync(join(this.home, 'token'), 'utf8').trim();
  }

  get records(): any[] {
    const lines = this.stdout.split('\n').slice(0, -1);
    return lines.map((line) => JSON.parse(line));
  }

  /** Waits for a log record. */
  logged(wanted: RegExp | ((record: any) => unknown)) {
    const matches = wanted instanceof RegExp ? (record: any) => wanted.test(JSON.stringify(record)) : wanted;
    return eventually(() => this.records.find(matches), `the log record ${wanted.toString()}`);
  }

  /** Opens a connection that may yet be refused. */
  dial(protocols: string[] = [], options: WebSocket.ClientOptions = {}) {
    const peer = new Peer(this.url, protocols, options);
    this.peers.push(peer);
    return peer;
  }

  async dropClients() {
    const peers = this.peers.splice(0);
    for (const { socket } of peers) socket.terminate();
    await Promise.all(peers.map(({ closed }) => closed));
  }

  /** `events` narrows the broadcasts; without it the client hears all. */
  guest(events?: string[]) {
    return welcomed(this.dial(), events);
  }

  member(events?: string[]) {
    return welcomed(this.dial([], { headers: { authorization: `Bearer ${this.token}` } }), events);
  }

  /** Runs a command against this hub. */
  cli(args: string[], options: RunOptions = {}) {
    return run(args, { ...options, env: { MCP_HUB_HOME: this.home, ...options.env } });
  }

  writeConfig(config: object | string) {
    writeConfig(this.home, config);
  }
}

function writeConfig(home: string, config: object | string) {
  writeFileSync(
    join(home, 'config.json'),
    typeof config === 'string' ? config : JSON.stringify(config, null, 2),
  );
}

async function welcomed(peer: Peer, events: string[] | undefined) {
  await peer.next('welcome');
  if (events) await peer.request('subscribe', { events });
  return peer;
}

/** Resolves once the hub listens. It is stopped when the test ends. */
export async function startHub(scope: Scope, options: HubOptions = {}): Promise<TestHub> {
  const home = options.home ?? temporaryFolder(scope);
  if (!options.home) mkdirSync(join(home, 'tools'));
  if (options.config !== undefined) writeConfig(home, options.config);
  const hub = new TestHub(home, options);
  scope.teardown(() => hub.dropClients().then(() => hub.stop()));
  const listening = await eventually(() => {
    if (hub.process.exitCode !== null) throw new Error(`The hub did not start: ${hub.stderr}`);
    return hub.records.find((record) => record.url && record.engine);
  }, 'the hub to listen');
  hub.port = listening.port;
  return hub;
}
