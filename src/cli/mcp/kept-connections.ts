import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import { REUSE_MS } from '../../mcp/handover.js';
import { ResponseReader, type HttpResponse } from './http-response.js';

export interface Address {
  readonly host: string;
  readonly port: number;
  readonly isSecure: boolean;
}

/** The part of an `AbortSignal` that a request needs. */
export interface StopSignal {
  readonly aborted: boolean;
  addEventListener(type: 'abort', listener: () => void): void;
  removeEventListener(type: 'abort', listener: () => void): void;
}

const READ_BUFFER = Buffer.allocUnsafe(64 * 1024);

/** None of the request has been sent. */
export class NotConnected extends Error {}

/** Carries one request at a time. */
class Connection {
  readonly socket: Socket;
  /** By the wall clock, which runs on while the computer sleeps. */
  lastAskedAt = 0;
  private reader: ResponseReader | undefined;
  private onClose: ((error: Error) => void) | undefined;
  private hasConnected = false;

  constructor(readonly address: Address) {
    const { host, port, isSecure } = address;
    let failure: Error | undefined;
    // Cheaper than a stream's `data`, which allocates 64 KiB for each read.
    const onread = { buffer: READ_BUFFER, callback: (length: number) => this.receive(length) };
    const options = { host, port, onread };
    this.socket = isSecure
      ? connectSecurely({ ...options, servername: isIP(host) ? undefined : host })
      : connect(options);
    this.socket
      .setNoDelay()
      .on('connect', () => (this.hasConnected = true))
      .on('error', (error) => (failure = error))
      .on('close', () => {
        this.reader?.closed(failure);
        this.onClose?.(this.hasConnected ? (failure ?? new Error('it was closed')) : new NotConnected());
      });
  }

  request(
    bytes: Buffer,
    signal: StopSignal,
    onFree: (connection: Connection) => void,
  ): Promise<HttpResponse> {
    const { socket } = this;
    return new Promise((resolve, reject) => {
      const abort = (): void => void socket.destroy(new Error('it was cancelled'));
      const release = (): void => {
        signal.removeEventListener('abort', abort);
        this.reader = this.onClose = undefined;
      };
      signal.addEventListener('abort', abort);
      this.onClose = (error) => (release(), reject(error));
      this.reader = new ResponseReader(socket, {
        began: resolve,
        ended: (isReusable) => {
          release();
          socket.unref();
          // A refusal may come before the request has been read.
          if (isReusable && socket.writableLength === 0) onFree(this);
          else socket.destroy();
        },
      });
      this.lastAskedAt = Date.now();
      socket.ref().write(bytes);
    });
  }

  private receive(length: number): true {
    try {
      if (this.reader) this.reader.push(Buffer.from(READ_BUFFER.subarray(0, length)));
      else this.socket.destroy();
    } catch (error) {
      this.socket.destroy(error as Error);
    }
    return true;
  }
}

/**
 * A request that fails on a kept connection may have run, and so cannot be sent again. A connection is therefore
 * used again only while it is known to be alive: in a burst of calls, which is where a new one's cost shows.
 */
export class KeptConnections {
  private readonly free: Connection[] = [];

  request(address: Address, bytes: Buffer, signal: StopSignal): Promise<HttpResponse> {
    return (this.takeFree(address) ?? new Connection(address)).request(bytes, signal, this.keep);
  }

  private readonly keep = (connection: Connection): void => void this.free.push(connection);

  private takeFree(address: Address): Connection | undefined {
    for (let kept = this.free.pop(); kept; kept = this.free.pop()) {
      // Counted from the request, since its answer may have waited a long time to be read.
      const isFresh = Math.abs(Date.now() - kept.lastAskedAt) < REUSE_MS;
      const isThere = kept.address.host === address.host && kept.address.port === address.port;
      if (isFresh && isThere && kept.socket.readable) return kept;
      kept.socket.destroy();
    }
    return undefined;
  }
}
