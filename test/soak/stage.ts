// The hub under test, with one source of each kind.
import { spawn, type ChildProcess } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type WebSocket from 'ws';
import { cleanEnvironment, startHub, temporaryFolder, type Scope, type TestHub } from '../support/hub.js';
import { moduleSource, writeFiles } from '../support/modules.js';
import { freePort } from '../support/ports.js';
import { openSocket } from './clients.js';
import { CAPPED, discardLog } from './probe.js';
import { work } from './work.js';

export const TOOLS = { provider: 'provided', module: 'module', stdio: 'stdio__work', http: 'http__work' };
export type Source = keyof typeof TOOLS;
export const SOURCES = Object.keys(TOOLS) as Source[];

const SERVER = fileURLToPath(new URL('server-process.js', import.meta.url));
/** Short enough that waiting for each to pass does not take up the run. */
export const LIMITS = {
  moduleIdleMs: 500,
  serverRetryMaxMs: 200,
  mcpSessionIdleMs: 3000,
  stallTimeoutMs: 4000,
};

export class Stage {
  hub!: TestHub;
  provider!: Awaited<ReturnType<typeof openSocket>>;
  /** Watchers that have stopped reading, for the hub to deal with. */
  readonly stalled: WebSocket[] = [];
  private httpServer!: ChildProcess;
  private readonly home: string;
  private httpPort = 0;
  private edition = 0;

  constructor(private readonly scope: Scope) {
    this.home = temporaryFolder(scope);
  }

  async start(engine: string | undefined) {
    this.httpPort = await freePort();
    this.startHttpServer();
    this.scope.teardown(() => this.httpServer.kill('SIGKILL'));
    this.writeConfig();
    this.writeModule();
    this.hub = await startHub(this.scope, { home: this.home, engine, env: CAPPED });
    discardLog(this.hub);
    await this.connectProvider();
  }

  /** Of every process of this kind that the hub has started, in order. */
  pids(kind: 'module' | 'stdio') {
    const file = join(this.home, `${kind}.pids`);
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean).map(Number) : [];
  }

  /** With `restartsStdio`, that server's entry changes too. */
  writeConfig(restartsStdio = false) {
    if (restartsStdio) this.edition++;
    const env = { PIDS: join(this.home, 'stdio.pids'), EDITION: `edition-${this.edition}` };
    const mcpServers = {
      stdio: { command: process.execPath, args: [SERVER], env },
      http: { type: 'http', url: `http://127.0.0.1:${this.httpPort}/mcp` },
    };
    const config = JSON.stringify({ limits: LIMITS, mcpServers });
    writeFiles(this.home, { 'config.json': `// Saved at ${Date.now()}\n${config}` });
  }

  breakConfig() {
    writeFiles(this.home, { 'config.json': '{"mcpServers": {"stdio": ' });
  }

  writeModule() {
    const notePid = 'require("fs").appendFileSync("../module.pids", process.pid + "\\n");';
    const strayTimer = `setInterval(() => {
      const text = globalThis.strayText;
      globalThis.strayText = undefined;
      if (text) throw new Error(text);
    }, 20).unref();`;
    const source = moduleSource(TOOLS.module, work.toString(), notePid + strayTimer);
    writeFiles(this.home, { 'tools/module.js': source });
  }

  async connectProvider() {
    const { socket, send } = (this.provider = await openSocket(this.hub));
    const questions = new EventEmitter();
    socket.on('message', (frame: Buffer) => {
      const { type, data } = JSON.parse(frame.toString());
      if (type === 'input_response') questions.emit(data.executionId, data.result);
      if (type !== 'execute_tool') return;
      const { executionId } = data;
      const ask = (params: object) => {
        send('input_request', { executionId, inputId: 1, method: 'elicitation/create', params });
        return new Promise((resolve) => questions.once(executionId, resolve));
      };
      work(data.args, { ask }).then(
        (result) => send('tool_execution_completed', { executionId, result }),
        ({ message }: Error) => send('tool_execution_failed', { executionId, error: { message } }),
      );
    });
    send('register_tool', { name: TOOLS.provider, schema: { type: 'object', required: ['key'] } });
  }

  async restartHttpServer() {
    this.httpServer.kill('SIGKILL');
    await once(this.httpServer, 'exit');
    this.startHttpServer();
  }

  private startHttpServer() {
    const env = cleanEnvironment({ PORT: String(this.httpPort) });
    this.httpServer = spawn(process.execPath, [SERVER], { env, stdio: 'ignore' });
  }
}
