import { mkdirSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import type { Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../../../base/errors.js';
import { isObject } from '../../../../base/json/values.js';
import { ProcessTree } from '../../../../base/platform/process-tree.js';
import type { Home } from '../../../../home/home.js';
import type { StdioConnection } from '../../../../home/servers/entry.js';
import { planLaunch } from '../../../../home/servers/launch.js';
import { INSTANCE_VARIABLE, saysOwnUpstream } from '../../../../mcp/own-upstream.js';
import { INTERNAL_ERROR } from '../../../../mcp/rpc.js';
import { errorText, tooLarge } from '../answers.js';
import { Driver } from '../driver/driver.js';
import { passToSdk } from '../driver/wire.js';
import { Outage, type Link, type LinkOwner } from '../link.js';
import type { ServerSession } from '../session.js';
import { LineWriter, messageReader } from './framing.js';
import { OutputTail } from './output-tail.js';

/** A child's exit and the end of its output come in either order, and a grandchild can hold back the second. */
const LAST_OUTPUT_MS = 250;
/** A server on the official SDK closes its input on a longer message. */
const USUAL_MESSAGE_LIMIT = 10 * 1024 * 1024;
/** The messages that hold nothing of a caller's. */
const HOUSEKEEPING = /^(initialize|ping|server\/discover|notifications\/.*|.*\/list)$/;
const LINE_FEED = Buffer.from('\n');

/** A server that is a child process. */
export class StdioLink implements Link {
  readonly transport = 'stdio';
  readonly driver: Driver;
  private readonly tree: ProcessTree;
  private readonly writer: LineWriter;
  private readonly output: OutputTail;
  /** The SDK's end of the pipes. */
  private channel: Transport | undefined;
  private isClosed = false;
  private hasRelayedRequest = false;

  /** Starts the child at once. */
  constructor(
    connection: StdioConnection,
    private readonly owner: LinkOwner,
    home: Home,
  ) {
    const launch = planLaunch(connection, home);
    if ('problem' in launch) throw new Outage('failed', owner.secrets.hide(launch.problem));
    if (connection.cwd === undefined) mkdirSync(launch.cwd, { recursive: true, mode: 0o700 });
    const env = { ...launch.env, [INSTANCE_VARIABLE]: owner.instanceId };
    this.tree = new ProcessTree(launch.program, launch.args, { env, cwd: launch.cwd });
    const { child } = this.tree;
    child.on('error', (error) => owner.lost(this.cannotRun(error)));
    this.writer = new LineWriter(child.stdin);
    this.driver = new Driver(owner, {
      send: (text) => this.writer.write(text),
      cancel: (_id, notice) => this.writer.write(notice),
    });
    this.output = new OutputTail(owner.secrets);

    const reader = messageReader(owner.hub.limits, {
      message: (message, depth) => this.driver.receive(message, depth) || passToSdk(this.channel, message),
      noise: (line) => this.output.add(Buffer.concat([line, LINE_FEED])),
      oversize: (id) => this.refuseOversize(id),
    });
    child.stdout.on('data', (chunk: Buffer) => reader.push(chunk));
    child.stderr.on('data', (chunk: Buffer) => this.output.add(chunk));
    const ended = (): void => owner.lost(this.ending());
    const endSoon = (): void => void delay(LAST_OUTPUT_MS, 0, { ref: false }).then(() => setImmediate(ended));
    child.on('close', ended).on('exit', endSoon);
    child.stdout.on('end', endSoon).on('error', endSoon);
    child.stderr.on('error', () => {});
  }

  get unsentBytes(): number {
    return this.writer.unsentBytes;
  }

  /**
   * Opens with `initialize`, and probes for the 2026 era only if that is refused. Many older servers
   * exit or fall silent on the probe, whereas a newer one must answer, so no timeout has to guess.
   */
  async connect(): Promise<ServerSession> {
    const { ServerSession } = await import('../session.js');
    let session = new ServerSession(this.owner);
    try {
      await session.connect(this.openChannel(), 'legacy');
    } catch (error) {
      const wasRefused = isObject(error) && typeof error.code === 'number';
      if (!wasRefused || saysOwnUpstream(messageOf(error))) throw error;
      session = new ServerSession(this.owner);
      await session.connect(this.openChannel(), 'any');
    }
    return session;
  }

  diagnose(error: unknown): Outage {
    const detail = this.owner.secrets.quote(errorText(error));
    if (saysOwnUpstream(detail)) return new Outage('failed', detail);
    const cause = `It started, but did not answer as an MCP server should (${detail}). Check its README, or update it.`;
    return new Outage('retrying', [cause, this.startProgress()].filter(Boolean).join(' '));
  }

  startProgress(): string | undefined {
    const lines = this.output.lastLines('running');
    return lines ? `Its output so far:\n${lines}` : undefined;
  }

  close(reason: string): Promise<void> {
    this.isClosed = true;
    this.driver.failAll({ code: 'PROVIDER_GONE', message: reason });
    void this.channel?.close();
    this.writer.flush();
    return this.tree.end();
  }

  /** Closing it leaves the child running. The SDK knows a stdio transport by `pid` and `stderr`. */
  private openChannel(): Transport {
    if (this.isClosed) throw new Error('The server has stopped.');
    const channel: Transport & { pid: unknown; stderr: null } = {
      pid: this.tree.child.pid,
      stderr: null,
      start: async () => {},
      send: async (message) => {
        this.hasRelayedRequest ||= 'method' in message && !HOUSEKEEPING.test(message.method);
        this.writer.write(`${JSON.stringify(message)}\n`);
      },
      close: async () => channel.onclose?.(),
    };
    return (this.channel = channel);
  }

  private refuseOversize(id: number | string): void {
    const failure = tooLarge(this.owner);
    if (this.driver.fail(id, failure)) return;
    passToSdk(this.channel, {
      jsonrpc: '2.0',
      id,
      error: { code: INTERNAL_ERROR, message: failure.message },
    });
  }

  private cannotRun(error: NodeJS.ErrnoException): Outage {
    const remedy = 'Run its command in a terminal to see what it lacks.';
    return new Outage('failed', `Its program could not be run (${error.code ?? error.name}). ${remedy}`);
  }

  private ending(): Outage {
    const { exitCode, signalCode } = this.tree.child;
    const what =
      exitCode !== null
        ? `It exited with code ${exitCode}.`
        : signalCode
          ? `It was ended by the signal ${signalCode}.`
          : 'It closed its output.';
    const advice = this.driver.hasArgumentsOver(USUAL_MESSAGE_LIMIT)
      ? 'a call of over 10 MiB was under way, which many servers cannot take, so send less at once'
      : 'if this goes on, check its entry against its README';
    const cause = `${what} A running hub starts it again by itself; ${advice}.`;
    const lines = this.output.lastLines('ended');
    if (!lines) return new Outage('retrying', cause);
    const message = `${cause} Its last output:\n${lines}`;
    // Once it has had a caller's request, its output may quote that.
    const isPrivate = this.driver.hasSentAny || this.hasRelayedRequest;
    const forLog = isPrivate ? `${cause} The failed requests carry its last output.` : message;
    return new Outage('retrying', message, forLog);
  }
}
