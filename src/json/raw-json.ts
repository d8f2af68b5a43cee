/** Text to send: a string, or its UTF-8 bytes when it is large. */
export type Text = string | Buffer;

/**
 * A valid JSON value kept as the text it arrived in. Forwarding that text is cheaper than parsing and
 * serialising it, and keeps what JavaScript would alter, such as integers past 2^53.
 */
export class RawJson {
  static readonly NULL: RawJson = new RawJson('null');
  static readonly EMPTY_OBJECT: RawJson = new RawJson('{}');

  /** `source` must be valid JSON with no white space around it. */
  constructor(readonly source: Text) {}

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

  /** This value's text between two others. */
  between(before: string, after: string): Text {
    const { source } = this;
    if (typeof source === 'string') return before + source + after;
    return Buffer.concat([Buffer.from(before), source, Buffer.from(after)]);
  }

  /** For line-framed transports. In valid JSON a line break can only be white space. */
  onOneLine(): RawJson {
    const hasBreak = this.source.includes('\n') || this.source.includes('\r');
    return hasBreak ? new RawJson(this.text().replace(/[\r\n]/g, '')) : this;
  }
}
