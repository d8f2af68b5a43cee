import type { Writable } from 'node:stream';

const FLUSH_AFTER_MS = 100;
/** Few enough that the pieces of the lines are still in the processor's cache when they are joined. */
const FLUSH_AT_LENGTH = 16 * 1024;
const MAX_UNREAD_BYTES = 16 * 1024 * 1024;
const DRAIN_TIMEOUT_MS = 2000;

/** Gathers log lines into few writes. An output that fails or is not read costs lines, never the hub. */
export class LineBuffer {
  private lines = '';
  private timer: NodeJS.Timeout | undefined;
  private droppedBytes = 0;

  constructor(
    private readonly output: Writable,
    private readonly onResumed: (droppedBytes: number) => void,
  ) {
    // A full disk or a closed pipe: there is nowhere left to report it.
    output.on('error', () => {});
    process.once('exit', this.flush);
  }

  write(line: string): void {
    this.lines += line;
    if (this.lines.length >= FLUSH_AT_LENGTH) this.flush();
    else this.timer ??= setTimeout(this.flush, FLUSH_AFTER_MS).unref();
  }

  readonly flush = (): void => {
    const { lines, droppedBytes } = this;
    this.lines = '';
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.output.writableLength > MAX_UNREAD_BYTES) {
      this.droppedBytes += lines.length;
    } else if (lines) {
      this.output.write(lines);
      this.droppedBytes = 0;
      if (droppedBytes > 0) this.onResumed(droppedBytes);
    }
  };

  /** Resolves when the reader of a pipe has taken everything, or has had its chance. */
  drain(): Promise<void> {
    this.flush();
    return new Promise((resolve) => {
      setTimeout(resolve, DRAIN_TIMEOUT_MS).unref();
      this.output.write('', () => resolve());
    });
  }
}
