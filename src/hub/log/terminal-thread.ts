// Prints log records on a terminal. A paused terminal blocks whoever writes to it: Ctrl+S does that, and on
// Windows so does selecting the pairing code. So a thread of its own does the writing.
import { WriteStream } from 'node:tty';
import { parentPort } from 'node:worker_threads';
import pretty from 'pino-pretty';
import { escapeControls, escapeToOneLine } from '../../base/text/escape-controls.js';

const terminal = new WriteStream(1).on('error', () => {});
const format = pretty.prettyFactory({
  singleLine: true,
  translateTime: 'SYS:HH:MM:ss',
  colorize: terminal.hasColors(),
});

const harmless = (_key: string, value: unknown): unknown =>
  typeof value === 'string' ? escapeToOneLine(value) : value;

function readable(line: string): string {
  const { announcement, msg } = JSON.parse(line) as { announcement?: true; msg: string };
  return announcement ? `\n${escapeControls(msg)}\n` : format(JSON.parse(line, harmless));
}

parentPort!.on('message', (lines: string) => {
  terminal.write(lines.split('\n').filter(Boolean).map(readable).join(''));
  parentPort!.postMessage('written');
});
