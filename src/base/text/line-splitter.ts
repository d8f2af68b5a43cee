const LINE_FEED = 0x0a;
/** How much of each end of an oversize line is kept. */
const EDGE_BYTES = 256;

export interface LineHandlers {
  /** Without its line feed. It may be a view of a larger buffer: copy what you keep. */
  line(bytes: Buffer): void;
  /** A line past the limit has ended. Only its two ends were kept. */
  oversize(head: string, tail: string): void;
}

/** Cuts a byte stream into lines, in linear time and in no more memory than the longest allowed line. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private length = 0;
  private dropped: { readonly head: string; tail: Buffer } | undefined;

  constructor(
    private readonly maxBytes: number,
    private readonly handlers: LineHandlers,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      this.add(chunk.subarray(start, end));
      this.endLine();
      start = end + 1;
    }
    if (start < chunk.length) this.add(chunk.subarray(start));
  }

  private add(part: Buffer): void {
    if (this.dropped) {
      this.dropped.tail = Buffer.concat([this.dropped.tail, part.subarray(-EDGE_BYTES)]).subarray(
        -EDGE_BYTES,
      );
      return;
    }
    this.parts.push(part);
    this.length += part.length;
    if (this.length <= this.maxBytes) return;
    const bytes = this.take();
    this.dropped = { head: bytes.toString('utf8', 0, EDGE_BYTES), tail: bytes.subarray(-EDGE_BYTES) };
  }

  private endLine(): void {
    const { dropped } = this;
    this.dropped = undefined;
    if (dropped) this.handlers.oversize(dropped.head, dropped.tail.toString());
    else this.handlers.line(this.take());
  }

  private take(): Buffer {
    const { parts, length } = this;
    this.parts = [];
    this.length = 0;
    return parts.length === 1 ? parts[0]! : Buffer.concat(parts, length);
  }
}
