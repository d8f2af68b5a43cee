import { stripVTControlCharacters } from 'node:util';
import type { Secrets } from '../secrets.js';

const KEPT_BYTES = 8192;
const SHOWN_LINES = 20;
const SHOWN_LENGTH = 2000;

/** The end of what a child has printed. However much that is, it costs a few kilobytes and no log line. */
export class OutputTail {
  private bytes = Buffer.alloc(0);
  private wasCut = false;

  constructor(private readonly secrets: Secrets) {}

  add(chunk: Buffer): void {
    const room = KEPT_BYTES + 4 * this.secrets.maxLength;
    this.wasCut ||= this.bytes.length + chunk.length > room;
    this.bytes = Buffer.concat([this.bytes, chunk.subarray(-room)]).subarray(-room);
  }

  /** While the child runs, its unfinished line may end in half a secret. */
  lastLines(child: 'running' | 'ended'): string {
    const hidden = this.secrets.hide(stripVTControlCharacters(this.bytes.toString()));
    const lines = hidden.slice(this.wasCut ? this.secrets.maxLength : 0).split(/[\r\n]+/);
    if (child === 'running') lines.pop();
    const shown = lines.filter((line) => line.trim() !== '').slice(-SHOWN_LINES);
    // A cut may have gone through an emoji.
    return shown
      .join('\n')
      .slice(-SHOWN_LENGTH)
      .replace(/^\p{Cs}/u, '');
  }
}
