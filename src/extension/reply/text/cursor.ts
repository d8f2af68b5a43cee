/** No tag is longer. */
const LONGEST_TAG = 64;

/**
 * A place in text that may still be growing. It notes when an answer hung on what has not been written yet,
 * so whatever was decided without that note holds however the text goes on.
 */
export class Cursor {
  private ranOut = false;

  constructor(
    readonly text: string,
    private readonly isFinal: boolean,
    public at = 0,
  ) {}

  get isUndecided(): boolean {
    return this.ranOut && !this.isFinal;
  }

  /** The next character, or nothing at the end. */
  peek(): string {
    this.ranOut ||= this.at >= this.text.length;
    return this.text.charAt(this.at);
  }

  /** So many characters, or what is left. */
  ahead(length: number): string {
    this.ranOut ||= this.at + length > this.text.length;
    return this.text.slice(this.at, this.at + length);
  }

  /** The first of `tags`, which are in lower case, that stands here in any case. */
  sees(tags: readonly string[]): string | undefined {
    const ahead = this.text.slice(this.at, this.at + LONGEST_TAG).toLowerCase();
    for (const tag of tags) {
      if (ahead.startsWith(tag)) return tag;
      this.ranOut ||= ahead.length < tag.length && tag.startsWith(ahead);
    }
    return undefined;
  }

  take(tags: readonly string[]): string | undefined {
    const tag = this.sees(tags);
    this.at += tag?.length ?? 0;
    return tag;
  }

  /** `run` is a sticky pattern for any number of characters of one class. */
  takeRun(run: RegExp): string {
    run.lastIndex = this.at;
    const taken = run.exec(this.text)![0];
    this.at += taken.length;
    this.peek();
    return taken;
  }

  skipSpace(): string {
    return this.takeRun(/\s*/y);
  }

  /** Passes the next match of a global pattern, and gives the text before it. Without one, goes to the end. */
  takeThrough(pattern: RegExp): string | undefined {
    const start = this.at;
    pattern.lastIndex = start;
    const match = pattern.exec(this.text);
    this.at = match ? pattern.lastIndex : this.text.length;
    this.ranOut ||= !match;
    return match ? this.text.slice(start, match.index) : undefined;
  }
}
