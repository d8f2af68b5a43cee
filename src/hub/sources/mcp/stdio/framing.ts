// One JSON-RPC message a line, to and from a child process.
import type { Writable } from 'node:stream';
import type { Text } from '../../../../base/json/raw-json.js';
import { LineSplitter } from '../../../../base/text/line-splitter.js';
import type { Limits } from '../../../../protocol/limits.js';
import { readMessages, type OnMessage } from '../driver/wire.js';

export interface MessageHandlers {
  readonly message: OnMessage;
  /** A line that is no JSON-RPC, such as a log line. */
  noise(line: Buffer): void;
  /** `id` is that of the request which the dropped message answered. */
  oversize(id: number | string): void;
}

const VERSION_MEMBER = String.raw`"jsonrpc"\s*:\s*"2\.0"`;
const ID_MEMBER = String.raw`"id"\s*:\s*(0|[1-9]\d*|"[\w:-]*")`;
// Only at either end of a message is an "id" certain to be its own, and not part of the result.
const ID_FIRST = new RegExp(
  String.raw`^\s*\{\s*(?:${VERSION_MEMBER}\s*,\s*)?${ID_MEMBER}\s*,\s*(?:${VERSION_MEMBER}\s*,\s*)?"(?:result|error)"`,
);
const ID_LAST = new RegExp(String.raw`,\s*${ID_MEMBER}\s*(?:,\s*${VERSION_MEMBER}\s*)?\}\s*$`);

/** Reads a child's output as messages. A line that is too long costs one answer, not the connection. */
export function messageReader(limits: Limits, handlers: MessageHandlers): LineSplitter {
  return new LineSplitter(limits.maxMessageBytes, {
    line(bytes) {
      if (!readMessages(bytes, handlers.message)) handlers.noise(bytes);
    },
    oversize(head, tail) {
      const id = (ID_FIRST.exec(head) ?? ID_LAST.exec(tail))?.[1];
      if (id !== undefined) handlers.oversize(JSON.parse(id) as number | string);
    },
  });
}

/** Gathers the messages of one turn of the event loop into one write. */
export class LineWriter {
  private text = '';
  private isScheduled = false;

  constructor(private readonly stream: Writable) {
    // Writing fails only once the child has gone, and its exit reports that.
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
