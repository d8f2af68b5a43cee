// The hub and its three peers, each in front of one echo server.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../src/base/package.js';
import { temporaryFolder, type Scope } from '../../support/hub.js';
import { connectSse, connectStreamable, type McpClient } from '../clients/mcp.js';
import type { Run } from '../table.js';
import { makeHome, startHub } from './hub.js';
import { echoServer, launch, type Program } from './launch.js';

export interface Gateway {
  name: string;
  /** What it puts before a tool's name. */
  prefix: string;
  speaks2026?: boolean;
  connect: (scope: Scope, port: number) => Promise<McpClient>;
  /** Writes its config, and gives a function that starts it. */
  prepare(scope: Scope, sampleTools: number): (run: Run) => Promise<Program>;
}

const FOLDER = packagePath('test/bench');
/** The peers would listen on every interface, and two have no option for it. */
const PRELOAD = import.meta.resolve('../../support/servers/loopback-preload.js');
const readJson = (path: string) => JSON.parse(readFileSync(join(FOLDER, path), 'utf8'));
const VERSIONS: Record<string, string> = readJson('package.json').dependencies;

export function installPackages() {
  const isInstalled = ([name, version]: [string, string]) => {
    const manifest = `node_modules/${name}/package.json`;
    return existsSync(join(FOLDER, manifest)) && readJson(manifest).version === version;
  };
  if (Object.entries(VERSIONS).every(isInstalled)) return;
  console.error('Installing the peers and servers into test/bench (about 250 MB)…');
  const args = ['ci', '--ignore-scripts', '--no-audit', '--no-fund'];
  if (spawnSync('npm', args, { cwd: FOLDER, stdio: ['ignore', 2, 2] }).status !== 0) {
    throw new Error('The packages could not be installed. Run "npm ci" in test/bench to see why.');
  }
}

function peer(home: string, script: string, args: string[]) {
  const path = join(FOLDER, 'node_modules', script);
  const env = { HOME: home, XDG_DATA_HOME: home, XDG_STATE_HOME: home, XDG_CONFIG_HOME: home };
  return (run: Run) => launch(run, (port) => ['--import', PRELOAD, path, '--port', port, ...args], env);
}

function commandLine(sampleTools: number) {
  const { command, args } = echoServer(sampleTools);
  return [command, ...args];
}

/** The hub comes first. */
export const GATEWAYS: Gateway[] = [
  {
    name: 'mcp-hub',
    prefix: 'echo__',
    speaks2026: true,
    connect: connectStreamable,
    prepare(scope, sampleTools) {
      const home = makeHome(scope, { mcpServers: { echo: echoServer(sampleTools) } });
      return (run) => startHub(run, home);
    },
  },
  {
    name: `ravitemer/mcp-hub ${VERSIONS['mcp-hub']} (SSE)`,
    prefix: 'echo__',
    connect: connectSse,
    prepare(scope, sampleTools) {
      const home = temporaryFolder(scope);
      const config = join(home, 'servers.json');
      writeFileSync(config, JSON.stringify({ mcpServers: { echo: echoServer(sampleTools) } }));
      // With a fresh marketplace in its cache, it does not try to fetch one.
      const cache = {
        registry: { servers: [{ id: 'none' }] },
        lastFetchedAt: Date.now(),
        serverDocumentation: {},
      };
      mkdirSync(join(home, 'mcp-hub/cache'), { recursive: true });
      writeFileSync(join(home, 'mcp-hub/cache/registry.json'), JSON.stringify(cache));
      return peer(home, 'mcp-hub/dist/cli.js', ['--config', config]);
    },
  },
  {
    name: `mcp-proxy ${VERSIONS['mcp-proxy']}`,
    prefix: '',
    speaks2026: true,
    connect: connectStreamable,
    prepare(scope, sampleTools) {
      const args = ['--host', '127.0.0.1', '--', ...commandLine(sampleTools)];
      return peer(temporaryFolder(scope), 'mcp-proxy/dist/bin/mcp-proxy.mjs', args);
    },
  },
  {
    name: `supergateway ${VERSIONS.supergateway}`,
    prefix: '',
    connect: connectStreamable,
    prepare(scope, sampleTools) {
      const quoted = commandLine(sampleTools).map((word) => `'${word.replaceAll("'", "'\\''")}'`);
      // At its best: by default it logs every message, and starts the server again for each request.
      const flags = ['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none'];
      return peer(temporaryFolder(scope), 'supergateway/dist/index.js', [
        '--stdio',
        quoted.join(' '),
        ...flags,
      ]);
    },
  },
];
