// Reads an HTTP/1.1 response from a connection's bytes. With `node:http` the bridge takes twice the CPU for a call,
// and misses the benchmark's row "One at a time, from the stdio bridge".
import type { Socket } from 'node:net';
import { Readable } from 'node:stream';

const MAX_HEAD_BYTES = 64 * 1024;
const NOTHING: Buffer = Buffer.alloc(0);

export interface HttpResponse {
  readonly status: number;
  /** By their names in lower case. */
  readonly headers: ReadonlyMap<string, string>;
  /** A stream, unless all of it came with the head. */
  readonly body: Buffer | Readable;
}

/** For a response whose body is of no use. */
export function discard({ body }: HttpResponse): void {
  if (body instanceof Readable) body.destroy();
}

export interface ResponseListener {
  began(response: HttpResponse): void;
  ended(isConnectionReusable: boolean): void;
}

function parseHead(text: string): Omit<HttpResponse, 'body'> {
  const [first = '', ...lines] = text.split('\r\n');
  if (!/^HTTP\/1\.[01] \d{3}/.test(first)) throw new Error('the answer was not HTTP');
  const headers = new Map<string, string>();
  for (const line of lines) {
    const colon = line.indexOf(':');
    headers.set(line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim());
  }
  if (first.startsWith('HTTP/1.0')) headers.set('connection', 'close');
  return { status: Number(first.slice(9, 12)), headers };
}

function lengthIn(text: string, radix: number): number {
  const length = parseInt(text, radix);
  if (!(length >= 0)) throw new Error('the answer had no valid length');
  return length;
}

export class ResponseReader {
  /** The start of a head or of a line. */
  private held = NOTHING;
  private body: Readable | undefined;
  /** Of the body, or of its present chunk. */
  private remaining = 0;
  /** What follows those bytes. */
  private next: 'chunk size' | 'chunk end' | 'trailer' | 'end' = 'end';
  private isReusable = true;
  private hasEnded = false;

  constructor(
    private readonly socket: Socket,
    private readonly listener: ResponseListener,
  ) {}

  /** Throws for what is not HTTP. */
  push(chunk: Buffer): void {
    let bytes = this.held.length === 0 ? chunk : Buffer.concat([this.held, chunk]);
    while (!this.hasEnded && bytes.length > 0) {
      const used = !this.body
        ? this.readHead(bytes)
        : this.remaining > 0
          ? this.readData(bytes)
          : this.readLine(bytes);
      if (used === 0) break;
      bytes = bytes.subarray(used);
    }
    this.held = bytes;
    if (bytes.length > MAX_HEAD_BYTES) throw new Error('the answer had too long a head');
  }

  /** The connection is gone. That is how a body without a length ends. */
  closed(error: Error | undefined): void {
    if (!error && this.remaining === Infinity) this.body!.push(null);
    else this.body?.destroy(error ?? new Error('it was closed'));
  }

  private readHead(bytes: Buffer): number {
    const end = bytes.indexOf('\r\n\r\n');
    if (end === -1) return 0;
    const { status, headers } = parseHead(bytes.toString('latin1', 0, end));
    const start = end + 4;
    if (status < 200) return start;
    const given = status === 204 ? '0' : headers.get('content-length');
    const isChunked = /chunked/i.test(headers.get('transfer-encoding') ?? '');
    const length = isChunked || given === undefined ? Infinity : lengthIn(given, 10);
    this.isReusable = headers.get('connection')?.toLowerCase() !== 'close';
    if (start + length <= bytes.length) {
      this.listener.began({ status, headers, body: bytes.subarray(start, start + length) });
      this.end();
      return start + length;
    }
    [this.remaining, this.next] = isChunked ? [0, 'chunk size'] : [length, 'end'];
    this.body = new Readable({
      read: () => {
        if (!this.hasEnded) this.socket.resume();
      },
    });
    // Whoever reads the body still gets the error.
    this.body.on('error', () => {}).on('close', () => this.hasEnded || this.socket.destroy());
    this.listener.began({ status, headers, body: this.body });
    return start;
  }

  private readData(bytes: Buffer): number {
    const data = bytes.subarray(0, this.remaining);
    this.remaining -= data.length;
    if (!this.body!.push(data)) this.socket.pause();
    if (this.remaining === 0 && this.next === 'end') this.end();
    return data.length;
  }

  private readLine(bytes: Buffer): number {
    const end = bytes.indexOf('\r\n');
    if (end === -1) return 0;
    if (this.next === 'chunk size') {
      this.remaining = lengthIn(bytes.toString('latin1', 0, end), 16);
      this.next = this.remaining === 0 ? 'trailer' : 'chunk end';
    } else if (this.next === 'chunk end') this.next = 'chunk size';
    else if (end === 0) this.end();
    return end + 2;
  }

  private end(): void {
    this.hasEnded = true;
    this.body?.push(null);
    if (this.body) this.socket.resume();
    this.listener.ended(this.isReusable);
  }
}
