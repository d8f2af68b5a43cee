import type { Writable } from 'node:stream';
import type { Text } from '../../../../base/json/raw-json.js';

/** Gathers the messages of one turn of the event loop into one write. */
export class LineWriter {
  private text = '';
  private isScheduled = false;

  constructor(private readonly stream: Writable) {
    // A child that has gone says so by its exit.
    stream.on('error', () => {});
  }

  get unsentBytes(): number {
    return this.stream.writableLength + this.text.length;
  }

  /** `line` ends with its line feed. */
  write(line: Text): void {
    if (typeof line === 'string') {
      this.text += line;
      if (!this.isScheduled) setImmediate(this.flush);
      this.isScheduled = true;
    } else {
      this.flush();
      if (this.stream.writable) this.stream.write(line);
    }
  }

  readonly flush = (): void => {
    if (this.text && this.stream.writable) this.stream.write(this.text);
    this.text = '';
    this.isScheduled = false;
  };
}
