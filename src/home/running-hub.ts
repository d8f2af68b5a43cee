// One hub a home. A hub keeps a lock file there, which counts only while the hub also listens on a local socket
// named after it. The system closes that socket however the hub ends, and answers for it while it is paused.
import { hash, randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { connect, createServer, type ListenOptions, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { removeFile, whenReleased } from '../base/files/held.js';
import { HubError } from '../protocol/errors.js';
import type { Home } from './home.js';
import { writePrivateFile } from './private-file.js';

const LOCK_NAME = /^hub-[0-9a-f]+\.lock$/;
/** macOS allows no more, and Node cuts a longer path short without an error. */
const MAX_SOCKET_PATH_BYTES = 103;
/** Node 20 pads a shorter name in Linux's own socket namespace and later versions do not, so they would not meet. */
const ABSTRACT_NAME_LENGTH = 108;
/** Errors that only a socket with a listener gives: its queue is full, or it is another user's pipe. */
const LISTENER_ERRORS = new Set(['EAGAIN', 'EBUSY', 'ETIMEDOUT', 'EPERM']);
/** How long another hub that is starting may take to tell its address. */
const RIVAL_START_MS = 10_000;

const socketFileOf = (lock: string): string => lock.replace(/lock$/, 'sock');

/** For a folder that cannot hold a socket. Unlike a socket file, this is not seen from another container. */
function systemSocketOf(lock: string): string {
  const name = `mcp-hub-${hash('sha256', lock).slice(0, 32)}`;
  if (process.platform === 'win32') return `\\\\.\\pipe\\${name}`;
  const isLinux = process.platform === 'linux' || process.platform === 'android';
  return isLinux ? `\0${name}`.padEnd(ABSTRACT_NAME_LENGTH, '-') : `/tmp/${name}`;
}

function locksIn({ folder }: Home): string[] {
  if (!existsSync(folder)) return [];
  const realFolder = realpathSync.native(folder);
  const names = readdirSync(folder).filter((name) => LOCK_NAME.test(name));
  return names.map((name) => join(realFolder, name));
}

function urlIn(lock: string): string | undefined {
  try {
    return (JSON.parse(whenReleased(() => readFileSync(lock, 'utf8'))) as { url?: string }).url;
  } catch {
    return undefined;
  }
}

/** Undefined if the lock's hub has ended. */
async function connectToHolder(lock: string): Promise<Socket | undefined> {
  const socket = connect(existsSync(socketFileOf(lock)) ? socketFileOf(lock) : systemSocketOf(lock));
  try {
    await once(socket, 'connect');
    socket.on('error', () => {});
    return socket.unref().resume();
  } catch (error) {
    return LISTENER_ERRORS.has((error as NodeJS.ErrnoException).code ?? '') ? socket : undefined;
  }
}

export interface RunningHub {
  readonly url: string;
  /** Closes when `url` no longer holds, because the hub has moved or ended. Destroy it after use. */
  readonly lifeline: Socket;
}

/** The only safe way to learn the hub's address: a killed hub's port may be another program's by now. */
export async function followRunningHub(home: Home): Promise<RunningHub | undefined> {
  for (const lock of locksIn(home)) {
    const lifeline = await connectToHolder(lock);
    const url = lifeline && urlIn(lock);
    if (url) return { url, lifeline };
    lifeline?.destroy();
  }
  return undefined;
}

export async function runningHubUrl(home: Home): Promise<string | undefined> {
  const hub = await followRunningHub(home);
  hub?.lifeline.destroy();
  return hub?.url;
}

function removeLock(lock: string): void {
  try {
    for (const path of [lock, socketFileOf(lock)]) removeFile(path);
  } catch {
    // Without its listener it counts for nothing.
  }
}

/** This process's hold on a home folder. */
export class HomeLock {
  private readonly path: string;
  private readonly lifelines = new Set<Socket>();
  private server: Server | undefined;
  private hasPublished = false;

  private constructor(private readonly home: Home) {
    this.path = join(realpathSync.native(home.folder), `hub-${randomBytes(6).toString('hex')}.lock`);
  }

  /**
   * Throws if another hub has the folder. Each start shows its own lock before it looks for others, so of two at
   * once at least one sees the other. That one steps back, and tries again unless the other has won.
   */
  static async take(home: Home): Promise<HomeLock> {
    const deadline = performance.now() + RIVAL_START_MS;
    for (;;) {
      const lock = new HomeLock(home);
      await lock.show();
      if (!(await lock.hasRival())) {
        process.once('exit', () => lock.release());
        return lock;
      }
      lock.release();
      const url = await runningHubUrl(home);
      if (url || performance.now() > deadline) {
        const state = url ? `running at ${url} (port ${url.split(':').at(-1)})` : 'starting';
        const message = `A hub with the home folder ${home.folder} is already ${state}. Use that one, stop it first, or give this one its own folder with --home.`;
        throw new HubError('SERVER_ERROR', message);
      }
      await delay(randomInt(10, 100));
    }
  }

  /** Tells commands and the plugin where the hub listens now. Throws if the folder cannot be written. */
  publish(url: string): void {
    if (!this.server) return;
    try {
      whenReleased(() => writeFileSync(this.path, JSON.stringify({ version: 1, url }), { mode: 0o600 }));
    } finally {
      this.cutLifelines();
    }
    this.hasPublished = true;
    writePrivateFile(this.home.address, `${url}\n`);
  }

  release(): void {
    if (this.hasPublished) removeFile(this.home.address);
    this.hasPublished = false;
    this.server?.close();
    this.server = undefined;
    this.cutLifelines();
    removeLock(this.path);
  }

  private cutLifelines(): void {
    for (const socket of this.lifelines) socket.destroy();
  }

  private async show(): Promise<void> {
    const path = socketFileOf(this.path);
    const mayFit = process.platform !== 'win32' && Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES;
    // Android's shared storage and some folders that Docker Desktop shares refuse sockets.
    const inFolder = mayFit
      ? await this.listen({ path, writableAll: true }).catch(() => undefined)
      : undefined;
    this.server = inFolder ?? (await this.listen({ path: systemSocketOf(this.path) }));
    try {
      writeFileSync(this.path, '', { mode: 0o600 });
    } catch {
      // A hub can run from a folder that is full or read-only, and `publish` reports that.
    }
  }

  private async listen(options: ListenOptions): Promise<Server> {
    const server = createServer((socket) => {
      this.lifelines.add(socket);
      socket.on('error', () => {}).on('close', () => this.lifelines.delete(socket));
      socket.unref().resume();
    });
    await once(server.listen(options), 'listening');
    return server.on('error', () => {}).unref();
  }

  /** Also clears away the locks of hubs that were killed. */
  private async hasRival(): Promise<boolean> {
    for (const lock of locksIn(this.home).filter((path) => path !== this.path)) {
      if ((await connectToHolder(lock))?.destroy()) return true;
      removeLock(lock);
    }
    return false;
  }
}
