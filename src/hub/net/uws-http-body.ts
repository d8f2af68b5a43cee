import type { HttpResponse } from 'uWebSockets.js';
import type { Text } from '../../base/json/raw-json.js';
import type { BodyWire } from './http.js';
import type { Part } from './outbox.js';

interface BodyOwner {
  writeHead(): void;
  drained(): void;
  ended(): void;
}

/** Fits the library's 16 KiB cork buffer, and is about all that it then holds for a stalled reader. */
const SLICE_BYTES = 15_000;
/** The library drops a connection 8 to 12 s after a failed write. Another try starts that time afresh. */
const RETRY_MS = 4000;
const NO_BYTES = Buffer.alloc(0);
const LINE_FEED = Buffer.from('\n');

/** Gives uWebSockets.js only what it can send, so that the outbox sees the backlog and its limits rule. */
export class UwsBody implements BodyWire {
  private unsent: Buffer = NO_BYTES;
  private hasStarted = false;
  private isStopped = false;
  private isEnding = false;
  private isBetweenMessages = true;
  /** Whether the socket has taken all of the last write. */
  private isTaken = true;
  private retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly response: HttpResponse,
    private readonly length: number | undefined,
    private readonly owner: BodyOwner,
  ) {}

  batch(writeAll: () => void): void {
    writeAll();
  }

  write(data: Text, part: Part): boolean {
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    this.unsent = this.unsent.length === 0 ? bytes : Buffer.concat([this.unsent, bytes]);
    this.isBetweenMessages = part === 'whole' || part === 'last';
    return this.push();
  }

  end(): void {
    this.isEnding = true;
    if (this.isTaken) this.push();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.retry);
  }

  /** Called when the socket can take more, and by the retry timer. */
  private readonly resume = (): boolean => {
    // With an onWritable handler, the library sends what it still holds only along with more data.
    const needsFiller = this.length === undefined && this.unsent.length === 0 && this.isBetweenMessages;
    if (needsFiller) this.unsent = LINE_FEED;
    if (this.push()) this.owner.drained();
    return true;
  };

  /** True if the socket has taken everything. */
  private push(): boolean {
    clearTimeout(this.retry);
    if (this.isStopped) return false;
    let isTaken = true;
    while (isTaken && this.unsent.length > 0) {
      this.corked(() => (isTaken = this.length === undefined ? this.writeSlice() : this.tryEnd(this.length)));
    }
    this.isTaken = isTaken;
    // Once the response has ended, the library waits only seconds for a slow reader to take what it still holds.
    if (this.isEnding && isTaken && !this.isStopped) {
      this.corked(() => this.response.end());
      this.stop();
    }
    // Not from within the outbox's own write, which the owner would re-enter.
    if (this.isStopped) queueMicrotask(() => this.owner.ended());
    else if (!isTaken) this.retry = setTimeout(this.resume, RETRY_MS);
    return isTaken;
  }

  private corked(write: () => void): void {
    this.response.cork(() => {
      if (!this.hasStarted) {
        this.hasStarted = true;
        this.response.onWritable(this.resume);
        this.owner.writeHead();
      }
      write();
    });
  }

  private writeSlice(): boolean {
    const slice = this.unsent.subarray(0, SLICE_BYTES);
    this.unsent = slice.length === this.unsent.length ? NO_BYTES : this.unsent.subarray(SLICE_BYTES);
    return this.response.write(slice);
  }

  private tryEnd(length: number): boolean {
    const offset = this.response.getWriteOffset();
    const [isTaken, isComplete] = this.response.tryEnd(this.unsent, length);
    if (isComplete) this.stop();
    this.unsent =
      isTaken || isComplete ? NO_BYTES : this.unsent.subarray(this.response.getWriteOffset() - offset);
    return isTaken;
  }
}
