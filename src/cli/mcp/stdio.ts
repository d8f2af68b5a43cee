import { finished } from 'node:stream/promises';
import { escapeControls } from '../../base/text/escape-controls.js';
import { LineSplitter } from '../../base/text/line-splitter.js';
import { encodeError, INVALID_REQUEST } from '../../mcp/rpc.js';
import { EXIT_FAILED } from '../command-error.js';
import type { ClientOptions } from '../options.js';
import { Bridge } from './bridge.js';
import { Endpoint, endpointUrl } from './endpoint.js';

/** Only a bound on memory. The hub applies its own, lower limit. */
const MAX_LINE_BYTES = 512 * 1024 * 1024;

const LINE_FEED = Buffer.from('\n');

let unwritten: Buffer[] = [];
let drained: Promise<void> | undefined;

function flush(): void {
  const isTaken = process.stdout.write(Buffer.concat(unwritten));
  unwritten = [];
  if (isTaken || drained) return;
  drained = new Promise((resolve) => process.stdout.once('drain', () => resolve((drained = undefined))));
}

/** The messages of one turn leave in one write. The promise lets a slow client slow the reading from the hub. */
function write(message: Buffer | string): Promise<void> | undefined {
  if (unwritten.length === 0) setImmediate(flush);
  unwritten.push(typeof message === 'string' ? Buffer.from(message) : message, LINE_FEED);
  return drained;
}

function report(message: string, isFatal: boolean): void {
  process.exitCode = EXIT_FAILED;
  process.stderr.write(
    `${escapeControls(message)}\n`,
    () => isFatal && setImmediate(() => process.stdout.write('', () => process.exit())),
  );
}

export async function stdio(options: ClientOptions): Promise<void> {
  // A mistyped address is a usage error now, not a failure of each request.
  if (options.url !== undefined) endpointUrl(options.url);
  // The client has gone. Its connections close with this process, and the hub cancels their calls.
  process.stdout.on('error', () => process.exit());
  const bridge = new Bridge(new Endpoint(options), write, report);
  const lines = new LineSplitter(MAX_LINE_BYTES, {
    line(bytes) {
      if (bytes.some((byte) => byte > 0x20)) bridge.receive(bytes);
    },
    oversize() {
      const message = `The message is over ${MAX_LINE_BYTES} bytes, which no hub takes. Send less.`;
      void write(encodeError(undefined, { code: INVALID_REQUEST, message }));
    },
  });
  await finished(
    process.stdin.on('data', (chunk: Buffer) => lines.push(chunk)),
    { writable: false },
  );
  lines.push(LINE_FEED);
  await bridge.close();
}
