import { payloadBuffer } from './payload-buffer.js';
import { LONG_STRING_BYTES } from './scan.js';

/** Text to send: a string, or its UTF-8 bytes when it is large. */
export type Text = string | Buffer;

/** Enough for the envelope of an ordinary message. */
const MARGIN_BYTES = 256;

/** No long string is shorter than this, even if each of its characters is a six-byte escape. */
export const STAND_IN_LENGTH = Math.floor((LONG_STRING_BYTES - 2) / 6);
const STAND_IN = `"${'x'.repeat(STAND_IN_LENGTH)}"`;

type Spans = readonly (readonly [start: number, end: number])[];

/**
 * A valid JSON value kept as the text it arrived in. Forwarding that text is cheaper than parsing and
 * serialising it, and keeps what JavaScript would alter, such as integers past 2^53.
 */
export class RawJson {
  static readonly NULL: RawJson = new RawJson('null');
  static readonly EMPTY_OBJECT: RawJson = new RawJson('{}', 1, false);

  /** `source` with a margin on each side, until `between` has filled those. */
  private withMargins: Buffer | undefined = undefined;
  private longStrings: Spans | undefined = undefined;

  /** `source` must be valid JSON with no white space around it. */
  constructor(
    readonly source: Text,
    /** It holds no more values than this, nested ones included. */
    readonly maxValues: number = source.length,
    /** False if it is known to hold no number that `parse` might round. */
    readonly mayHaveLongNumbers: boolean = true,
  ) {}

  /** Leaves room around the copy, so that forwarding it once takes no second one. */
  static copyOf(
    bytes: Buffer,
    maxValues?: number,
    longStrings?: Spans,
    mayHaveLongNumbers?: boolean,
  ): RawJson {
    const withMargins = payloadBuffer(bytes.length + 2 * MARGIN_BYTES);
    withMargins.set(bytes, MARGIN_BYTES);
    const copy = new RawJson(
      withMargins.subarray(MARGIN_BYTES, -MARGIN_BYTES),
      maxValues,
      mayHaveLongNumbers,
    );
    copy.withMargins = withMargins;
    copy.longStrings = longStrings;
    return copy;
  }

  static of(value: unknown): RawJson {
    return new RawJson(JSON.stringify(value) ?? 'null');
  }

  /** Bytes, or UTF-16 units for a string: close enough for limits, and free to read. */
  get size(): number {
    return this.source.length;
  }

  get isObject(): boolean {
    return (typeof this.source === 'string' ? this.source.charCodeAt(0) : this.source[0]) === 0x7b;
  }

  get isNull(): boolean {
    return this.size === 4 && this.text() === 'null';
  }

  text(): string {
    return this.source.toString();
  }

  parse(): unknown {
    return JSON.parse(this.text());
  }

  /** Like `parse`, but a long string may give way to a stand-in. Decoding those is most of what parsing costs. */
  parseOutline(): unknown {
    if (!this.longStrings) return this.parse();
    const bytes = this.source as Buffer;
    let outline = '';
    let copiedTo = 0;
    for (const [start, end] of this.longStrings) {
      outline += bytes.toString('utf8', copiedTo, start) + STAND_IN;
      copiedTo = end;
    }
    return JSON.parse(outline + bytes.toString('utf8', copiedTo));
  }

  /** This value's text between two others. */
  between(before: string, after: string): Text {
    const { source, withMargins } = this;
    if (typeof source === 'string') return before + source + after;
    const start = MARGIN_BYTES - Buffer.byteLength(before);
    if (!withMargins || start < 0 || Buffer.byteLength(after) > MARGIN_BYTES) {
      return Buffer.concat([Buffer.from(before), source, Buffer.from(after)]);
    }
    this.withMargins = undefined;
    withMargins.write(before, start);
    const sourceEnd = MARGIN_BYTES + source.length;
    return withMargins.subarray(start, sourceEnd + withMargins.write(after, sourceEnd));
  }

  /** For line-framed transports. In valid JSON a line break can only be white space. */
  onOneLine(): RawJson {
    const hasBreak = this.source.includes('\n') || this.source.includes('\r');
    return hasBreak ? new RawJson(this.text().replace(/[\r\n]/g, '')) : this;
  }
}
